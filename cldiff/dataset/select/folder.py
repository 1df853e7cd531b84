"""Duplicates among the files of any folder."""

import os
import tempfile
from collections import defaultdict
from pathlib import Path

from cldiff.collect.records import is_picture
from cldiff.dataset.select.duplicates import find_duplicates
from cldiff.dataset.select.survey import survey
from cldiff.errors import CLDiffError
from cldiff.files import sha256


def duplicates_in(folder: Path) -> tuple[list[list[Path]], dict[Path, str]]:
    """The groups of two or more copies, each with its best first, and why any file could not be read."""
    if not folder.is_dir():
        raise CLDiffError(f"{folder} is not a folder")
    files: dict[str, list[Path]] = defaultdict(list)
    problems: dict[Path, str] = {}

    def note(error: OSError) -> None:
        problems[Path(error.filename)] = str(error.strerror)

    for path in sorted(Path(parent, name) for parent, _, names in os.walk(folder, onerror=note) for name in names):
        if is_picture(path.relative_to(folder).as_posix()) and not path.is_fifo():
            try:
                files[sha256(path)].append(path)
            except OSError as error:
                note(error)
    with tempfile.TemporaryDirectory(prefix="cldiff-") as cache:
        scans, unreadable = survey({digest: paths[0] for digest, paths in files.items()}, Path(cache))
        groups = [[path for digest in group for path in files[digest]] for group in find_duplicates(scans).groups]
    problems |= {path: reason for digest, reason in unreadable.items() for path in files[digest]}
    return sorted(group for group in groups if len(group) > 1), problems
