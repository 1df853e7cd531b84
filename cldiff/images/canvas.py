"""Uncompressed pixels in a nameless file, so that memory does not grow with the image.

Encoders pull whole rows, whereas the network wants squarish tiles. A row of tiles of a long handscroll would not fit
in memory, so tiles are laid on a canvas first.
"""

import mmap
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyvips

from cldiff.images.pixels import Samples

FORMATS = {"uchar": "uint8", "ushort": "uint16", "float": "float32"}
RESIDENT = 2**26
"""The bytes of a canvas that may stay in memory."""

Report = Callable[[float], None]
"""Gets the share of the work that is done, and may raise to cancel it."""

pyvips.cache_set_max(0)  # The cache would keep canvases and their disk space.


class Canvas:
    def __init__(self, folder: Path | None, shape: tuple[int, int, int], format: str) -> None:
        self.shape, self.format, self.dtype = shape, format, np.dtype(FORMATS[format])
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def __getitem__(self, at: tuple[slice, slice]) -> Samples:
        rows, columns = at
        samples = np.empty((rows.stop - rows.start, columns.stop - columns.start, self.shape[2]), self.dtype)
        with self._lock:
            for run in self._runs(at, samples):
                self.file.readinto(run)
        return samples

    def __setitem__(self, at: tuple[slice, slice], samples: Samples) -> None:
        with self._lock:
            for run in self._runs(at, np.ascontiguousarray(samples)):
                self.file.write(run)

    @contextmanager
    def image(self) -> Iterator[pyvips.Image]:
        """The canvas as libvips sees it. Mapped pages are handed back as it goes, or all would end up resident."""
        with self._lock:
            self.file.flush()
        memory = mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ)
        done = threading.Event()

        def release() -> None:
            while not done.wait(0.01):
                memory.madvise(mmap.MADV_DONTNEED)

        if len(memory) > RESIDENT and hasattr(mmap, "MADV_DONTNEED"):
            threading.Thread(target=release, daemon=True).start()
        height, width, bands = self.shape
        spaces = ("grey16", "rgb16") if self.format == "ushort" else ("b-w", "srgb")
        image = pyvips.Image.new_from_memory(memory, width, height, bands, self.format)
        try:
            yield image.copy(interpretation=spaces[bands > 2])
        finally:
            done.set()

    def _runs(self, at: tuple[slice, slice], samples: Samples) -> Iterator[memoryview]:
        """The stretches of `samples` that are unbroken in the file, with the file moved to each."""
        _, width, bands = self.shape
        for y, run in enumerate([samples] if samples.shape[1] == width else samples, at[0].start):
            self.file.seek((y * width + at[1].start) * bands * self.dtype.itemsize)
            yield run.data


def format_of(dtype: np.dtype[Any]) -> str:
    """libvips's name for a type of sample."""
    return next(format for format, name in FORMATS.items() if name == dtype.name)


def raw_size(pixels: int, bands: int, format: str) -> int:
    return pixels * bands * np.dtype(FORMATS[format]).itemsize


def fetch(image: pyvips.Image, rows: slice, columns: slice) -> Samples:
    """A part of an image, computed on the calling thread."""
    height, width = rows.stop - rows.start, columns.stop - columns.start
    data = pyvips.Region.new(image).fetch(columns.start, rows.start, width, height)
    return np.frombuffer(data, FORMATS[image.format]).reshape(height, width, image.bands)


def pull(image: pyvips.Image, save: Callable[[pyvips.Image], Any], report: Report | None = None) -> None:
    """Run `save` on another thread, so that Ctrl-C is heard while libvips works."""
    image, stop, done = image.copy(), threading.Event(), 0.0

    def watch(running: pyvips.Image, progress: Any) -> None:
        nonlocal done
        done = progress.percent / 100
        if stop.is_set():
            running.set_kill(True)

    image.set_progress(True)
    image.signal_connect("eval", watch)
    with ThreadPoolExecutor(1) as pool:
        try:
            saving = pool.submit(save, image)
            while wait([saving], 0.1).not_done:
                if report:
                    report(done)
        finally:
            stop.set()
        saving.result()
