"""The user's own images, with an optional table that describes them."""

import difflib
import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

from cldiff.collect.records import Found, Record, Skipped
from cldiff.collect.settings import Folder, local_inputs
from cldiff.collect.sources.archive import ARCHIVES
from cldiff.collect.table import SPLITS, NotATable, Row, read_table
from cldiff.errors import CLDiffError
from cldiff.files import sha256
from cldiff.images.folders import walk

UNREAD = {
    (".pdf", ".dng"): "not a format that CLDiff reads; export a TIFF",
    ARCHIVES: "an archive; unpack it, or make it a source of its own",
    (".xlsx", ".xls", ".ods"): "a workbook; to use it as the table, save it as CSV",
}
"""Files that are listed as skipped, where others are passed over."""


def find(source: Folder, client: object) -> Found:
    root, table = local_inputs(source)
    if not (root and root.is_dir()):
        raise CLDiffError(f"The folder {root} does not exist.")
    if Path.cwd().is_relative_to(root.resolve()):
        raise CLDiffError(f"The folder {root} holds this workspace, whose own images it would collect.")
    listing = walk(root, follow_links=False)
    for fault in listing.unreadable:
        raise CLDiffError(f"The folder {fault.filename} cannot be read: {fault.strerror}.")
    names, links, others = (
        sorted(path.relative_to(root).as_posix() for path in paths)
        for paths in (listing.images, listing.links, listing.others)
    )
    yield from (Skipped(f"{name}/", "a link to a folder; make it a source of its own") for name in links)
    yield from (Skipped(name, why) for ends, why in UNREAD.items() for name in others if name.lower().endswith(ends))
    if not names:
        raise CLDiffError(f"The folder {root} holds no images.")
    table = table or _only_table(root, listing.others)
    described, missing = _match(table, names) if table else ({}, [])
    yield from (Skipped(row.file, f"named on line {row.line} of the table, but not in the folder") for row in missing)

    splits: dict[str, tuple[str, str]] = {}
    for name in names:
        fields: dict[str, Any] = {"title": PurePosixPath(name).stem, "split": SPLITS.get(name.split("/")[0].casefold())}
        fields |= described[name].fields if name in described else {}
        work = fields["work"] = _plain(fields["work"]) if "work" in fields else name
        if split := fields["split"]:
            known, first = splits.setdefault(work, (split, name))
            if known != split:
                raise CLDiffError(f"{table}: the work {work} is in both {known} ({first}) and {split} ({name}).")
        if name.encode(errors="replace").decode() != name:
            yield Skipped(name, "its name is not UTF-8; rename it")
            continue
        try:
            yield Record(id=name, via="file", location=(root / name).as_posix(), version=sha256(root / name), **fields)
        except OSError as error:
            yield Skipped(name, f"cannot be read: {error.strerror}")


def _only_table(root: Path, files: list[Path]) -> Path | None:
    """Excel saves "Unicode text" as .txt, but so are notes, which have no header row."""
    top = [path for path in files if path.parent == root and not path.name.startswith("~")]
    tables = [path for path in top if path.suffix.lower() in (".csv", ".tsv")]
    tables = tables or [path for path in top if path.suffix.lower() == ".txt" and _is_table(path)]
    if len(tables) > 1:
        names = ", ".join(path.name for path in tables)
        raise CLDiffError(f"{root} holds several tables ({names}). Choose one with the source's `table`.")
    return tables[0] if tables else None


def _is_table(path: Path) -> bool:
    try:
        return path.is_file() and bool(read_table(path))
    except NotATable:
        return False


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _match(table: Path, names: list[str]) -> tuple[dict[str, Row], list[Row]]:
    """Each image's row, and the rows whose image is gone. A row may leave out the subfolder or the suffix."""
    spellings = defaultdict(set)
    for name in names:
        path = PurePosixPath(_plain(name))
        for spelling in (path, path.with_suffix(""), path.name, path.stem):
            spellings[str(spelling)].add(name)
    exact = set(names)
    described: dict[str, Row] = {}
    missing = []
    for row in read_table(table):
        typed = str(PurePosixPath(row.file.replace("\\", "/")))
        matches = [typed] if typed in exact else sorted(spellings[_plain(typed)])
        if len(matches) > 1:
            raise CLDiffError(f"{table}, line {row.line}: {row.file} could be {matches[0]} or {matches[1]}.")
        if not matches:
            missing.append(row)
        elif (first := described.setdefault(matches[0], row)).fields != row.fields:
            raise CLDiffError(f"{table}: lines {first.line} and {row.line} describe {matches[0]} differently.")
    # A misspelt row would silently cost an image its work and split.
    if missing and (unlisted := sorted(exact - described.keys())):
        row = missing[0]
        nearest = difflib.get_close_matches(row.file, unlisted, n=1, cutoff=0)[0]
        raise CLDiffError(
            f"{table}, line {row.line}: {row.file} is not in the folder, and {nearest} has no row. "
            "Correct the name or delete the row."
        )
    return described, missing
