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

pyvips.cache_set_max(0)  # The cache would keep canvases and their disk space.


class Canvas:
    def __init__(self, folder: Path | None, shape: tuple[int, int, int], format: str) -> None:
        self.shape, self.format, self.dtype = shape, format, np.dtype(FORMATS[format])
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._lock = threading.Lock()

    @classmethod
    @contextmanager
    def of(cls, image: pyvips.Image, folder: Path | None) -> Iterator[Self]:
        with cls(folder, (image.height, image.width, image.bands), image.format) as canvas:
            pull(image, lambda pixels: pixels.rawsave_target(pyvips.Target.new_to_descriptor(canvas.file.fileno())))
            yield canvas

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def __getitem__(self, at: tuple[slice, slice]) -> Samples:
        rows, columns = at
        samples = np.empty((rows.stop - rows.start, columns.stop - columns.start, self.shape[2]), self.dtype)
        with self._lock:
            for y, row in enumerate(samples, rows.start):
                self._seek(y, columns.start)
                self.file.readinto(row.data)
        return samples

    def __setitem__(self, at: tuple[slice, slice], samples: Samples) -> None:
        for y, row in enumerate(samples, at[0].start):
            self._seek(y, at[1].start)
            self.file.write(row.data)

    @contextmanager
    def image(self) -> Iterator[pyvips.Image]:
        """The canvas as libvips sees it. Mapped pages are handed back as it goes, or all would end up resident."""
        self.file.flush()
        memory = mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ)
        done = threading.Event()

        def release() -> None:
            while hasattr(mmap, "MADV_DONTNEED") and not done.wait(0.01):
                memory.madvise(mmap.MADV_DONTNEED)

        threading.Thread(target=release, daemon=True).start()
        height, width, bands = self.shape
        spaces = ("grey16", "rgb16") if self.format == "ushort" else ("b-w", "srgb")
        image = pyvips.Image.new_from_memory(memory, width, height, bands, self.format)
        try:
            yield image.copy(interpretation=spaces[bands > 2])
        finally:
            done.set()

    def _seek(self, y: int, x: int) -> None:
        self.file.seek((y * self.shape[1] + x) * self.shape[2] * self.dtype.itemsize)


def pull(
    image: pyvips.Image, save: Callable[[pyvips.Image], Any], report: Callable[[float], None] | None = None
) -> None:
    """Run `save` on another thread, so that Ctrl-C is heard while libvips works. `report` gets the share done."""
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
