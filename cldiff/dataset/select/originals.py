"""The fetched files, each with what selection decides about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cldiff.dataset.select.survey import Scan
from cldiff.files import read_jsonl

CREDIT_FIELDS = ("source", "id", "title", "artist", "date", "rights", "credit", "page_url")


@dataclass(slots=True, eq=False)
class Original:
    path: Path
    sha256: str
    work: str
    stated_split: str | None
    credit: dict[str, str]
    scan: Scan | None = None
    verdict: Literal["kept", "merged", "dropped"] = "kept"
    reason: str = ""
    merged_into: "Original | None" = None
    split: str = ""
    name: str = ""

    @property
    def key(self) -> str:
        """What the review page, and the include and exclude lists, call this image."""
        return f"{self.credit['source']}/{self.credit['id']}"


def read_originals(folders: Sequence[Path]) -> list[Original]:
    originals = [
        Original(
            path=folder / row["file"],
            sha256=row["sha256"],
            work=row["work"],
            stated_split=row["split"],
            credit={name: str(row.get(name) or "") for name in CREDIT_FIELDS},
        )
        for folder in folders
        for row in read_jsonl(folder / "index.jsonl")
    ]
    return sorted(originals, key=lambda original: (original.key, original.sha256))


def read_skipped(folders: Sequence[Path]) -> list[dict[str, str]]:
    """The records that were not fetched, each with its reason."""
    return [
        {"key": f"{folder.name}/{row['id']}", "reason": row["reason"]}
        for folder in folders
        for row in read_jsonl(folder / "skipped.jsonl")
    ]
