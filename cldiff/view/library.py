"""The files that were named or dropped. The page knows them by number, so it can ask for no others."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, NamedTuple

from cldiff.errors import CLDiffError
from cldiff.images import folders, reading
from cldiff.upscale.naming import printable
from cldiff.view.picture import Picture

OPEN_PICTURES = 2
"""Each holds disk space for its uncompressed pixels."""


class Entry(NamedTuple):
    path: Path
    name: str
    dropped: bool = False


class Library:
    def __init__(self, paths: Sequence[Path], scratch: Path) -> None:
        self.scratch, self.remarks = scratch, list[str]()
        self.entries = list({entry.path: entry for path in paths for entry in self._found(path)}.values())
        self._lock, self._decoded = threading.Lock(), lru_cache(OPEN_PICTURES)(self._decode)

    def picture(self, file: int, page: int) -> Picture:
        """Decoded on first use, and again if the file has changed."""
        if file >= len(self.entries):
            raise CLDiffError("no such file is open")
        status = self.entries[file].path.stat()
        with self._lock:
            return self._decoded(file, page, (status.st_mtime_ns, status.st_size))

    @contextmanager
    def receive(self, name: str, size: int) -> Iterator[BinaryIO]:
        """A file to write into, which becomes the last entry if its header is an image's."""
        name = printable(PureWindowsPath(name).name)
        if name in ("", ".."):
            raise CLDiffError("the file has no name")
        if size > (free := shutil.disk_usage(self.scratch).free):
            raise CLDiffError(f"it needs {size / 1e6:,.0f} MB of disk, and {free / 1e6:,.0f} MB is free")
        path = Path(tempfile.mkdtemp(dir=self.scratch), name)
        try:
            with path.open("xb") as file:
                yield file
            reading.open_pages(path)
        except BaseException:
            shutil.rmtree(path.parent)
            raise
        self.entries.append(Entry(path, name, dropped=True))

    def _found(self, path: Path) -> list[Entry]:
        path = path.absolute()
        if not os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises where permission is denied.
            return [Entry(path, printable(path.name))]
        listing = folders.walk(path)
        self.remarks += [printable(f"{error.filename}: {error.strerror}") for error in listing.unreadable]
        self.remarks += [printable(f"There are no images in {path}")] * (not listing.images)
        return [Entry(file, printable(file.relative_to(path))) for file in listing.images]

    def _decode(self, file: int, page: int, _version: object) -> Picture:
        places = reading.pages(self.entries[file].path)
        if page >= len(places):
            raise CLDiffError(f"it has no page {page + 1}")
        return Picture(reading.Page(places[page]), len(places), self.scratch)
