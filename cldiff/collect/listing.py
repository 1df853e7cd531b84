"""What the connectors share: paging, going through objects, and reading their text."""

import functools
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bs4 import BeautifulSoup, UnusualUsageWarning

from cldiff.collect.client import MALFORMED
from cldiff.collect.records import PATIENCE, Blocked, Failed, Found, Record, Skipped, Unusable


def paged[T](page: Callable[[int], tuple[list[T], object]]) -> Iterator[T]:
    """Every item of a listing. `page(offset)` gives a page's items and the total that it claims, if any."""
    offset, previous = 0, None
    while True:
        items, total = page(offset)
        if items == previous:
            raise Failed("the service repeats one page in place of the next")
        yield from items
        offset, previous = offset + len(items), items
        if not items or (isinstance(total, int) and offset >= total):
            return


def each[T](items: Iterable[T], name: Callable[[T], object], parse: Callable[[T], Iterable[Record | Skipped]]) -> Found:
    """Parse every object, so that one which is gone or malformed costs only itself."""
    failures = 0
    for item in items:
        try:
            yield from parse(item)
            failures = 0
        except Blocked:
            raise
        except Unusable as error:
            yield Skipped(str(name(item)), str(error), "gone")
        except Failed as error:
            yield Skipped(str(name(item)), str(error), "failed")
            if (failures := failures + 1) == PATIENCE:
                raise
        except MALFORMED as error:
            yield Skipped(str(name(item)), f"a record of an unexpected form ({error!r:.100})", "failed")


def whole_work(accession: object, *about: object) -> str:
    """An accession number without the ending that museums give the leaves of an album or the scrolls of a set.

    That is a letter, or a third number where the texts `about` the object say that it is such a part. Elsewhere a third
    number may count the unrelated paintings of one gift.
    """
    whole = re.sub(r"(?<=\d)[ .]?[a-z]{1,2}(\W+[a-z]{1,2})*$", "", str(accession), flags=re.IGNORECASE)
    is_part = re.search(r"\b(albums?|leaf|leaves|set of|pair of)\b|[册冊]", joined(*about), re.IGNORECASE)
    return re.sub(r"(\d[.-]\d+)\.\d+(\W\d+)*$", r"\1", whole) if is_part else whole


def joined(*parts: Any, by: str = ", ") -> str:
    return by.join(str(part).strip() for part in parts if part)


def soup(markup: str | bytes, encoding: str | None = None) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(markup, "html.parser", from_encoding=encoding)


def plain(markup: object) -> str:
    """The visible text of a field that may hold HTML."""
    text = str(markup or "")
    return " ".join((_visible(text) if re.search("[<&]", text) else text).split())


@functools.lru_cache  # A credit is repeated for every image.
def _visible(markup: str) -> str:
    page = soup(markup)
    for hidden in page.select("[style*='display: none'], [style*='display:none']"):
        hidden.extract()
    for block in page.select("br, p, div, li"):
        block.insert_after(" ")
    return page.get_text()
