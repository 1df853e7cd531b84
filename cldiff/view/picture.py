"""An open picture: its pixels on disk, with a pyramid of them for the zoomed-out views, which need no network."""

import weakref
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pyvips

from cldiff.errors import CLDiffError
from cldiff.images import colour
from cldiff.images.canvas import Canvas
from cldiff.images.decoded import Decoded
from cldiff.images.pixels import Samples
from cldiff.images.reading import Page
from cldiff.upscale.pages.rendering import as_image, displayable

TILE, BLOCK = 512, 2048
OVERVIEW_PIXELS, OVERVIEW_SIDE = 1_000_000, 4096


class Level(NamedTuple):
    raster: Decoded | Canvas
    width: int
    height: int
    lead: tuple[int, int]
    profile: bytes

    @property
    def is_small(self) -> bool:
        return self.width * self.height <= OVERVIEW_PIXELS and max(self.width, self.height) <= OVERVIEW_SIDE

    def square(self, left: int, top: int, side: int) -> pyvips.Image:
        """As much of it as there is."""
        x, y = self.lead
        rows, columns = (
            slice(y + top, y + min(top + side, self.height)),
            slice(x + left, x + min(left + side, self.width)),
        )
        return shown(self.raster[rows, columns], self.profile)

    def halved(self, canvas: Canvas) -> "Level":
        for top, left in product(range(0, self.height, BLOCK), range(0, self.width, BLOCK)):
            half, x, y = self.square(left, top, BLOCK).shrink(2, 2, ceil=True), left // 2, top // 2
            canvas[y : y + half.height, x : x + half.width] = half.numpy()
        return Level(canvas, canvas.shape[1], canvas.shape[0], (0, 0), colour.field(half, colour.PROFILE))


class Picture:
    """Its files are closed when the last request that uses it has ended."""

    def __init__(self, page: Page, pages: int, scratch: Path) -> None:
        page.check()
        self.page, self.pages = page, pages
        with ExitStack() as files:
            self.source, self.profile = files.enter_context(page.pixels(scratch))
            self.levels = [Level(self.source, page.width, page.height, page.lead, self.profile)]
            while not (last := self.levels[-1]).is_small:
                half = (-(-last.height // 2), -(-last.width // 2), 3)
                self.levels.append(last.halved(files.enter_context(Canvas(scratch, half, "uchar"))))
            weakref.finalize(self, files.pop_all().close)

    def overview(self) -> bytes:
        return encoded(self.levels[-1].square(0, 0, OVERVIEW_SIDE))

    def tile(self, level: int, column: int, row: int) -> bytes:
        """Level 0 is the original, and each further one has half the width."""
        left, top = column * TILE, row * TILE
        if level >= len(self.levels) or left >= self.levels[level].width or top >= self.levels[level].height:
            raise CLDiffError("that tile lies outside the picture")
        return encoded(self.levels[level].square(left, top, TILE))


def shown(samples: Samples, profile: bytes) -> pyvips.Image:
    return displayable(colour.with_profile(as_image(samples), profile))


def encoded(image: pyvips.Image) -> bytes:
    """Lossless, so that what is judged is what would be saved. On loopback, compression only costs time."""
    return bytes(image.pngsave_buffer(compression=0, keep="icc"))
