"""The record of every image that has been in the dataset, its work and its side of the split. No image leaves it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from cldiff.dataset.select.albums import is_file_name
from cldiff.dataset.select.survey import Scan
from cldiff.errors import CLDiffError
from cldiff.files import read_jsonl, write_jsonl

FORMAT = 1
"""Raise this if hashes made by `fingerprint` stop matching the recorded ones."""

SIDES = ("train", "val", "test")
"""In order of exposure: a model has seen the most of the first."""


@dataclass
class Ledger:
    sides: dict[tuple[str, str], str] = field(default_factory=dict)
    """By work id and SHA-256."""
    scans: dict[str, Scan] = field(default_factory=dict)
    """By SHA-256. They let a new copy be recognised after its original has left the collection."""

    @classmethod
    def read(cls, path: Path) -> "Ledger":
        ledger = cls()
        if not path.exists():
            return ledger
        try:
            header, *rows = read_jsonl(path)
            if header["format"] != FORMAT:
                raise CLDiffError(f"{path} has format {header['format']}; this CLDiff reads format {FORMAT}")
            for row in rows:
                key = row["work"], row["sha256"]
                # A merge of two branches may leave two lines for one image.
                ledger.sides[key] = min(row["split"], ledger.sides.get(key, "test"), key=SIDES.index)
                ledger.scans[row["sha256"]] = Scan.from_json(row)
        except (ValueError, KeyError, TypeError) as error:
            raise CLDiffError(f"{path}, the record of the split, is damaged ({error}). Restore it from Git.") from error
        return ledger

    def enter(self, entries: Mapping[tuple[str, str], str], scans: Mapping[str, Scan]) -> None:
        """Record these images under their present work ids, and forget the file names that they had before."""
        lasting = {key: side for key, side in self.sides.items() if key[1] not in scans or not is_file_name(key[0])}
        self.sides = {**lasting, **entries}
        self.scans |= scans

    def write(self, path: Path) -> None:
        rows = (
            {"split": side, "work": work, "sha256": digest} | self.scans[digest].to_json()
            for (work, digest), side in sorted(self.sides.items())
        )
        write_jsonl(path, chain([{"format": FORMAT}], rows))
