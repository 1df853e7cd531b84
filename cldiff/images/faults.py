"""Why a file gives no picture."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyvips

from cldiff.errors import CLDiffError

NO_MEMORY = re.compile(r"out of memory|(insufficient|not enough) memory|(cannot|failed to) allocate|bad_alloc", re.I)
NO_CODEC = re.compile(
    r"unsupported|not (yet )?(supported|implemented|configured)|missing codec|no decoding plugin", re.I
)


class Damaged(CLDiffError):
    """The file is cut short or corrupt, so another copy of it may be sound."""


class TooLarge(CLDiffError):
    """The picture has more pixels than the limit."""


def damaged(detail: str = "") -> Damaged:
    return Damaged("the file is cut short or damaged" + f" ({detail})" * bool(detail))


def from_complaint(complaint: str) -> Exception:
    """What a library's words come to."""
    detail = " ".join(complaint.split()).rstrip(".")
    if NO_MEMORY.search(detail):
        return MemoryError(detail)
    return CLDiffError(f"its coding cannot be read ({detail})") if NO_CODEC.search(detail) else damaged(detail)


@contextmanager
def complaints(*kinds: type[Exception]) -> Iterator[None]:
    """Around a library that reports a bad file by these exceptions. The system's own errors pass."""
    try:
        yield
    except kinds as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise from_complaint(str(error)) from error


@contextmanager
def on_page(page: int | None) -> Iterator[None]:
    """Name the page in any error, where a file has several."""
    prefix = f"page {page}: " if page else ""
    try:
        yield
    except MemoryError as error:
        raise CLDiffError(f"{prefix}there is too little memory to decode it") from error
    except CLDiffError as error:
        error.args = (prefix + str(error).removeprefix(prefix),)
        raise


def explain(error: pyvips.Error) -> str:
    """The system's complaint or else the first of libvips's, without the name of the function."""
    lines = str(error.detail or error.message).strip().splitlines()
    return next((line for line in lines if line.startswith("system error")), lines[0]).split(": ", 1)[-1]
