"""A picture's pixels, upright and in grey or RGB. Each block is decoded once, to a canvas, when first needed."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Self

import numpy as np
import pyvips

from cldiff.errors import CLDiffError
from cldiff.images import colour, faults
from cldiff.images.canvas import Canvas, format_of
from cldiff.images.decoders.decoder import Decoder
from cldiff.images.pixels import Samples, check_range

BAND_BYTES, BATCH_BYTES = 2**21, 2**24
"""What is decoded at once: at least, of whole rows, and at most, of tiles."""
MIN_TILE = 256
MIRRORED, FLIPPED, TRANSPOSED = (2, 3, 6, 7), (3, 4, 7, 8), (5, 6, 7, 8)
"""EXIF orientations. The stored picture is transposed first, and then mirrored left to right or flipped."""


class Blocks:
    """A decoder's picture as a grid, with a note of which cells are yet to be decoded."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder, (rows, columns) = decoder, decoder.block
        self.pixel = decoder.bands * np.dtype(decoder.dtype).itemsize
        if columns >= decoder.width:
            self.rows, self.columns = rows * max(BAND_BYTES // (rows * decoder.width * self.pixel), 1), decoder.width
        else:
            self.rows, self.columns = (side * -(-MIN_TILE // side) for side in (rows, columns))
        self.missing = np.ones((-(-decoder.height // self.rows), -(-decoder.width // self.columns)), bool)

    def cells(self, rows: slice, columns: slice) -> tuple[slice, slice]:
        top = 0 if self.decoder.sequential else rows.start // self.rows
        return slice(top, -(-rows.stop // self.rows)), slice(
            columns.start // self.columns, -(-columns.stop // self.columns)
        )

    def windows(self, rows: slice, columns: slice) -> Iterator[tuple[slice, slice]]:
        """What is missing of that part, neighbours together. A window counts as decoded once the next is asked for."""
        down, across = self.cells(rows, columns)
        most = max(BATCH_BYTES // (self.rows * self.columns * self.pixel), 1)
        for y in range(down.start, down.stop):
            wanted = (across.start + np.flatnonzero(self.missing[y, across])).tolist()
            for _, group in groupby(enumerate(wanted), lambda each: (each[1] - each[0], each[0] // most)):
                run = [x for _, x in group]
                yield (
                    slice(y * self.rows, min((y + 1) * self.rows, self.decoder.height)),
                    slice(run[0] * self.columns, min((run[-1] + 1) * self.columns, self.decoder.width)),
                )
                self.missing[y, run] = False


def all_samples(decoder: Decoder) -> Iterator[Samples]:
    """The stored picture in pieces, none of which is kept."""
    with faults.on_page(decoder.place.page), decoder.open() as read:
        for window in Blocks(decoder).windows(slice(0, decoder.height), slice(0, decoder.width)):
            samples = read(*window)
            check_range(samples)
            yield samples


class Decoded:
    """Indexed like an array, by rows and columns, from any thread. `lead` repeats the first columns and rows."""

    def __init__(
        self,
        decoder: Decoder,
        conversion: colour.Conversion,
        orientation: int,
        lead: tuple[int, int],
        folder: Path | None,
    ) -> None:
        self._decoder, self._orientation, self._lead = decoder, orientation, lead
        self._convert, self._lock = conversion, threading.Lock()
        self._fault: Exception | None = None
        stored = decoder.height, decoder.width
        self._height, self._width = stored[::-1] if orientation in TRANSPOSED else stored
        self.shape = self._height + lead[1], self._width + lead[0], conversion.colours + decoder.alpha
        self.dtype, self.format = conversion.dtype, format_of(conversion.dtype)
        with ExitStack() as stack, faults.on_page(decoder.place.page):
            self._read = stack.enter_context(decoder.open())
            self._canvas = stack.enter_context(Canvas(folder, (*stored, self.shape[2]), self.format))
            self._blocks, self._stack = Blocks(decoder), stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._fault = CLDiffError("the file has been closed")  # Stops any thread that is decoding.
        with self._lock:
            self._stack.close()

    def __getitem__(self, at: tuple[slice, slice]) -> Samples:
        rows, above = _stored(at[0], self._lead[1], self._height, self._orientation in FLIPPED)
        columns, before = _stored(at[1], self._lead[0], self._width, self._orientation in MIRRORED)
        window = (columns, rows) if self._orientation in TRANSPOSED else (rows, columns)
        self._decode(*window)
        samples = self._canvas[window]
        if self._orientation in TRANSPOSED:
            samples = samples.transpose(1, 0, 2)
        samples = samples[:: -1 if self._orientation in FLIPPED else 1, :: -1 if self._orientation in MIRRORED else 1]
        if above or before:
            samples = np.pad(samples, ((above, 0), (before, 0), (0, 0)), "edge")
        return np.ascontiguousarray(samples[: at[0].stop - at[0].start, : at[1].stop - at[1].start])

    def decode_all(self) -> None:
        self._decode(slice(0, self._decoder.height), slice(0, self._decoder.width))

    @contextmanager
    def image(self) -> Iterator[pyvips.Image]:
        """All of it, as libvips sees it."""
        self.decode_all()
        with self._canvas.image() as image:
            image = image.copy()
            image.set_type(pyvips.GValue.gint_type, "orientation", self._orientation)
            yield image.autorot().embed(*self._lead, self.shape[1], self.shape[0], extend="copy")

    def _decode(self, rows: slice, columns: slice) -> None:
        """A fault is final: a library that is asked again may give what it painted over the damage."""
        if not self._blocks.missing[self._blocks.cells(rows, columns)].any():
            return
        with self._lock, faults.on_page(self._decoder.place.page):
            for window in self._blocks.windows(rows, columns):
                if self._fault:
                    raise self._fault
                try:
                    samples = self._read(*window)
                    check_range(samples)
                    self._canvas[window] = self._convert(samples)
                except Exception as error:
                    self._fault = error
                    raise


def _stored(part: slice, lead: int, length: int, backwards: bool) -> tuple[slice, int]:
    """Where a part of one axis is stored, and how many times its first line is to be repeated."""
    start, stop = max(part.start - lead, 0), max(part.stop - lead, 1)
    return slice(length - stop, length - start) if backwards else slice(start, stop), max(lead - part.start, 0)
