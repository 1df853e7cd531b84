"""What a source says about each image, and the files in which a stage leaves it."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from cldiff.collect.settings import Split
from cldiff.errors import CLDiffError
from cldiff.files import read_json, read_jsonl, write_json, write_jsonl

FORMAT = 1
PATIENCE = 3
"""After this many items fail in a row, their service counts as down."""
NO_LICENCE = "No licence stated"


@dataclass(frozen=True, kw_only=True)
class Record:
    id: str
    """Unique in its source. The views of one object are `<object>#1`, `<object>#2` and so on."""
    work: str
    via: Literal["http", "iiif", "file", "zip", "drawing"] = "http"
    location: str = ""
    """The URL, image service, file or archive that holds the image."""
    fallback: str = ""
    """The URL of another copy, for when `location` is missing or over a limit."""
    member: str = ""
    """Its name in an archive."""
    version: str = ""
    """Changes when the image does, where the source can tell."""
    split: Split | None = None
    title: str = ""
    artist: str = ""
    date: str = ""
    rights: str = ""
    credit: str = ""
    page_url: str = ""


@dataclass(frozen=True)
class Skipped:
    id: str
    reason: str
    kind: Literal["refused", "gone", "failed", "passed over"] = "refused"
    """Only a refusal, such as for its rights, removes an image that was collected before."""


Found = Iterator[Record | Skipped]


class Unusable(CLDiffError):
    """One item is gone, too large or not allowed. Asking again would not help."""


class Missing(Unusable):
    """A service has nothing at this address."""


class OverLimit(Unusable):
    """A file has more bytes or pixels than the settings allow."""


class BadCopy(Unusable):
    """A picture is cut short or corrupt, maybe only in transit."""


class Failed(CLDiffError):
    """A service gave no proper answer. It may later."""


class Blocked(Failed):
    """A service turned us away, so the source stops."""


class Throttled(Blocked):
    """A host asks us to wait. Images on other hosts are still fetched."""


@dataclass(frozen=True)
class Tally:
    images: int
    skipped: int
    problem: str | None


def object_of(record_id: str) -> str:
    return re.sub(r"#\d+$", "", record_id)


def read_status(folder: Path) -> dict[str, Any]:
    status = read_json(folder / "status.json")
    if status.get("format") != FORMAT:
        raise CLDiffError(f"{folder} has format {status.get('format')}, and this version reads {FORMAT}. Delete it.")
    return status


def read_problem(folder: Path) -> str | None:
    return read_status(folder)["problem"]


def incomplete(folders: Iterable[Path]) -> dict[str, str]:
    """The problem of each source whose last run had one, by the name of its folder of originals."""
    finished = [folder for folder in folders if (folder / "status.json").exists()]
    return {folder.name: problem for folder in finished if (problem := read_problem(folder))}


def read_rows(path: Path) -> list[dict[str, Any]]:
    """The rows that a finished stage left in one of its files, or none."""
    return read_jsonl(path) if path.with_name("status.json").exists() and read_status(path.parent) else []


def finish(
    path: Path, rows: list[dict[str, Any]], skipped: Iterable[Skipped], problem: str | None, **status: object
) -> Tally:
    reasons = [{"id": item.id, "reason": item.reason} for item in sorted(skipped, key=lambda item: item.id)]
    write_jsonl(path, sorted(rows, key=lambda row: row["id"]))
    write_jsonl(path.with_name("skipped.jsonl"), reasons)
    write_json(path.with_name("status.json"), {"format": FORMAT, "problem": problem, **status})
    return Tally(len(rows), len(reasons), problem)


class ProgressLog:
    """Passes on a line every ten seconds at most."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self.report, self.last = report, time.monotonic()

    def __call__(self, line: str) -> None:
        if time.monotonic() - self.last >= 10:
            self.last = time.monotonic()
            self.report(line)
