"""The content of a file or folder as hashes. A file is read again only when the file system says that it changed."""

import hashlib
import json
import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from cldiff import layout
from cldiff.files import read_json, sha256, write_json
from cldiff.images.folders import walk

FORMAT = 1


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def contents(path: Path, *, follow_links: bool = True) -> dict[str, str]:
    """The SHA-256 of each file that is not hidden, by its place below `path`."""
    cache = layout.scratch("hashes", f"v{FORMAT}", f"{digest(str(path))[:16]}.json")
    before: Mapping[str, str] = {}
    with suppress(OSError, ValueError):
        before = read_json(cache)
    known, found = {}, {}
    try:
        for file in _files(path, follow_links):
            name = file[len(str(path)) + 1 :]
            try:
                status = os.stat(file)  # noqa: PTH116  A Path for each of many thousand scans is slow.
                state = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {name!a}"
                if stat.S_ISREG(status.st_mode):  # reading a pipe would never end
                    found[name] = known[state] = before.get(state) or sha256(Path(file))
            except OSError:  # the stage that needs it says why
                found[name] = "unreadable"
    finally:  # Ctrl-C in the first run over a large collection keeps what was read.
        if known.keys() - before.keys():
            write_json(cache, known)
    return found


def _files(path: Path, follow_links: bool) -> list[str]:
    if not path.is_dir():
        return [str(path)]
    listing = walk(path, follow_links=follow_links, leave_out=[layout.root()])
    return [name for name in map(str, listing.images + listing.others) if "/__pycache__/" not in name]
