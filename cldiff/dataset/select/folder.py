"""Duplicates among the files of any folder."""

import tempfile
from collections import defaultdict
from pathlib import Path

from cldiff.dataset.select.duplicates import find_duplicates
from cldiff.dataset.select.survey import survey
from cldiff.errors import CLDiffError
from cldiff.files import sha256
from cldiff.images.folders import walk


def duplicates_in(folder: Path) -> tuple[list[list[Path]], dict[Path, str]]:
    """The groups of two or more copies, each with its best first, and why any file could not be read."""
    if not folder.is_dir():
        raise CLDiffError(f"{folder} is not a folder")
    files: dict[str, list[Path]] = defaultdict(list)
    problems: dict[Path, str] = {}

    def note(error: OSError) -> None:
        problems[Path(error.filename)] = str(error.strerror)

    listing = walk(folder, follow_links=False)
    for error in listing.unreadable:
        note(error)
    problems |= dict.fromkeys(listing.links, "it is a link to a folder")
    for path in listing.images:
        try:
            if path.is_file() or not path.exists():
                files[sha256(path)].append(path)
            else:
                problems[path] = "it is not a regular file"
        except OSError as error:
            note(error)
    with tempfile.TemporaryDirectory(prefix="cldiff-") as cache:
        scans, unreadable = survey({digest: paths[0] for digest, paths in files.items()}, Path(cache))
        groups = [[path for digest in group for path in files[digest]] for group in find_duplicates(scans).groups]
    problems |= {path: reason for digest, reason in unreadable.items() for path in files[digest]}
    return sorted(group for group in groups if len(group) > 1), problems
