"""The fetched files, each with what selection decides about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cldiff.dataset.select.albums import albums
from cldiff.dataset.select.survey import Scan
from cldiff.files import read_jsonl

CREDIT_FIELDS = ("source", "id", "title", "artist", "date", "rights", "credit", "page_url")


@dataclass(slots=True, eq=False)
class Original:
    path: Path
    sha256: str
    work_id: str
    """As its source gives it."""
    stated_split: str | None
    credit: dict[str, str]
    scan: Scan | None = None
    verdict: Literal["kept", "merged", "dropped"] = "kept"
    reason: str = ""
    merged_into: "Original | None" = None
    album: str = ""
    """The work that its file name spells out."""
    seen_by_shipped: bool = False
    work: str = ""
    split: str = ""
    name: str = ""

    @property
    def key(self) -> str:
        return f"{self.credit['source']}/{self.credit['id']}"


def read_originals(folders: Sequence[Path]) -> list[Original]:
    originals = [
        Original(
            path=folder / row["file"],
            sha256=row["sha256"],
            work_id=row["work"],
            stated_split=row["split"],
            credit={name: str(row.get(name) or "") for name in CREDIT_FIELDS},
        )
        for folder in folders
        for row in read_jsonl(folder / "index.jsonl")
    ]
    named = albums({original.work_id for original in originals})
    for original in originals:
        original.album = named.get(original.work_id, "")
    return sorted(originals, key=lambda original: (original.key, original.sha256))


def read_skipped(folders: Sequence[Path]) -> list[dict[str, str]]:
    """The records that were not fetched, each with its reason."""
    return [
        {"key": f"{folder.name}/{row['id']}", "reason": row["reason"]}
        for folder in folders
        for row in read_jsonl(folder / "skipped.jsonl")
    ]
