"""The crawl stage: list a source's images, with their rights."""

import importlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cldiff.collect.client import MALFORMED, Client
from cldiff.collect.earlier import Earlier, stated
from cldiff.collect.records import (
    NO_LICENCE,
    Blocked,
    Failed,
    Found,
    ProgressLog,
    Record,
    Skipped,
    Tally,
    Unusable,
    finish,
)
from cldiff.collect.settings import CollectSettings, Source, urls
from cldiff.errors import CLDiffError
from cldiff.files import read_json, write_json


def crawl(
    name: str,
    source: Source,
    settings: CollectSettings,
    out: Path,
    cache: Path,
    report: Callable[[str], None] = lambda line: None,
) -> Tally:
    """Write `out`, adding to the records already there. A service's failure is the tally's problem, not an error."""
    remote, earlier = bool(urls(source)), Earlier(source, out)
    works = set(earlier.works)
    listed: dict[str, Record] = {}
    skipped: dict[str, Skipped] = {}
    problem, blocked, full, progress = None, False, False, ProgressLog(report)
    client = Client(source, settings, cache, report)
    unfinished = client.folder / "crawls" / f"{name}.json"
    try:
        with closing(client):
            if unfinished.exists():  # Replies since the interrupted crawl began are not asked for again.
                client.crawl_start = max(read_json(unfinished), client.recent)
            write_json(unfinished, client.crawl_start)
            for item in find(name, source, client):
                if isinstance(item, Skipped):
                    skipped[item.id] = item
                elif item.work in works or earlier.holds(item) or len(works) < (source.limit or len(works) + 1):
                    works.add(item.work)
                    listed.setdefault(item.id, item)
                    progress(f"{len(listed)} images listed")
                elif remote:
                    full = True
                    break
    except (Failed, Unusable, *MALFORMED) as error:
        if not remote:
            raise
        problem = f"listing stopped: {error if isinstance(error, CLDiffError) else repr(error)}"
        blocked = isinstance(error, Blocked)
    if not blocked:
        unfinished.unlink(missing_ok=True)

    problem = problem or shortfall(source, full or bool(listed), skipped)
    if earlier.wanted or problem:
        listed = {record.id: record for record in earlier.kept(listed.values(), skipped.values())} | listed
    # Settings that ask for less are recorded only once a whole crawl has applied them.
    applied = stated(source) if earlier.wanted or not problem else earlier.settings
    refused = sorted(item.id for item in skipped.values() if item.kind == "refused")
    status = {"blocked": blocked, "settings": applied if remote else None, "refused": refused}
    unlisted = [item for item in skipped.values() if item.kind != "passed over" or item.id not in listed]
    return finish(out / "records.jsonl", [*map(asdict, listed.values())], unlisted, problem, **status)


def shortfall(source: Source, any_usable: bool, skipped: dict[str, Skipped]) -> str | None:
    """What a listing that ran to its end still lacks."""
    if failed := [item for item in skipped.values() if item.kind == "failed"]:
        return f"{len(failed)} of its records could not be read; {failed[0].id}: {failed[0].reason}"
    if not any_usable:
        return "found no usable images" + "".join(f"; {item.id}: {item.reason}" for item in [*skipped.values()][:1])
    return next((f"{url}: {skipped[url].reason}" for url in urls(source) if url in skipped), None)


def find(name: str, source: Source, client: Client) -> Found:
    """What the source's connector lists, with the source's own split and rights where a record has none."""
    # A museum's works are the same works whichever source names them.
    owner = name if source.kind in ("sample", "folder", "archive") else source.kind.removesuffix("_api")
    for item in importlib.import_module(f"cldiff.collect.sources.{source.kind}").find(source, client):
        if isinstance(item, Record):
            item = replace(
                item,
                work=f"{owner}:{item.work}",
                split=item.split or source.split,
                rights=item.rights or source.rights or NO_LICENCE,
                page_url=item.page_url if item.page_url.startswith(("http://", "https://")) else "",
            )
        texts = {field: text for field, text in vars(item).items() if isinstance(text, str)}
        valid: dict[str, Any] = {field: text.encode(errors="replace").decode() for field, text in texts.items()}
        yield replace(item, **valid)
