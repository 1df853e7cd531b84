"""A scan that is sliced like an array, and of which only the slices are held in memory."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyvips

from cldiff.images.pixels import Pixels
from cldiff.images.reading import open_pages

WHOLE_PIXELS = 30_000_000


class LargeScan:
    def __init__(self, image: pyvips.Image) -> None:
        self.image, self.shape = image, (image.height, image.width, 3)

    def __getitem__(self, at: tuple[slice, slice]) -> Pixels:
        (top, bottom, _), (left, right, _) = at[0].indices(self.shape[0]), at[1].indices(self.shape[1])
        return self.image.crop(left, top, right - left, bottom - top).numpy()


Scan = Pixels | LargeScan


@contextmanager
def open_scan(path: Path, scratch: Path) -> Iterator[Scan]:
    """The first page in sRGB, decoded to a nameless file in `scratch`. Fetching has already applied the size limit."""
    with open_pages(path, math.inf)[0].srgb(scratch) as image:
        yield image.numpy() if image.width * image.height <= WHOLE_PIXELS else LargeScan(image)
