"""The table that describes a folder's images."""

import csv
import difflib
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cldiff.collect.text import decoded
from cldiff.errors import CLDiffError

HEADER_WITHIN = 50
"""Lines. Those above the header are a title."""
COLUMNS = {
    "file": ("file", "filename", "path", "filepath", "image"),
    "work": ("work", "workid"),
    "split": ("split",),
    "title": ("title",),
    "artist": ("artist",),
    "date": ("date",),
    "rights": ("rights", "licence", "license"),
    "credit": ("credit", "creditline", "museum"),
    "page_url": ("pageurl", "url"),
}
SPLITS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Row:
    line: int
    file: str
    fields: dict[str, str]
    """The cells that are filled in, by the name of their field in a record."""


class NotATable(CLDiffError):
    """A file has no header row that names files."""


def read_table(path: Path) -> list[Row]:
    if not path.exists():
        raise CLDiffError(f"The table {path} does not exist.")
    if not (text := decoded(path.read_bytes(), "cp1252")):
        raise NotATable(f'{path} is not text in a known encoding. Save it as "CSV UTF-8".')
    lines = io.StringIO(str(text), newline=None).readlines()
    for start, line in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in ",;\t|":
            names = set(map(_name, line.split(delimiter)))
            fields = [field for field, known in COLUMNS.items() if names.intersection(known)]
            if "file" in fields and len(fields) > 1:
                return list(_rows(path, lines, start, delimiter))
    raise NotATable(f"{path} has no header row with a `file` column and one of: {', '.join(list(COLUMNS)[1:])}.")


def _name(cell: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).casefold())


def _rows(path: Path, lines: list[str], start: int, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        header = [cell.strip() for cell in next(reader)]
        columns = _columns(path, header)
        while (line := start + reader.line_num + 1) <= len(lines):
            cells = [cell.strip() for cell in next(reader)]
            if any(cells) and cells != header:
                yield _row(path, line, cells, columns, len(header))
    except csv.Error:
        raise CLDiffError(f"{path}, line {line}: a quotation mark is left open, or has text after it.") from None


def _columns(path: Path, header: list[str]) -> dict[str, int]:
    names = list(map(_name, header))
    columns = {field: names.index(name) for field, known in COLUMNS.items() for name in known[::-1] if name in names}
    if "file" not in columns:
        raise CLDiffError(f"{path}: the header row has no `file` column.")
    for field, at in columns.items():
        if names.count(names[at]) > 1:
            raise CLDiffError(f"{path} has two `{field}` columns.")
    # Other columns are ignored, but without these two a held-out work could be trained on.
    for field in sorted({"work", "split"} - columns.keys()):
        for cell, name in zip(header, names, strict=True):
            if difflib.get_close_matches(name, COLUMNS[field], cutoff=0.8):
                raise CLDiffError(f"{path}: rename the column {cell!r} to `{field}`, or to something unlike it.")
    return columns


def _row(path: Path, line: int, cells: list[str], columns: dict[str, int], width: int) -> Row:
    if any(cells[width:]):
        raise CLDiffError(f"{path}, line {line} has more cells than the header. Quote text that holds the separator.")
    fields = {field: cells[at] for field, at in columns.items() if at < len(cells) and cells[at]}
    if "file" not in fields:
        raise CLDiffError(f"{path}, line {line} names no file.")
    if split := fields.get("split"):
        if _name(split) not in SPLITS:
            raise CLDiffError(f"{path}, line {line}: the split {split!r} is not train, val or test.")
        fields["split"] = SPLITS[_name(split)]
    return Row(line, fields.pop("file"), fields)
