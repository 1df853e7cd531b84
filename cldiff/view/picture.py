"""An open picture: its pixels on disk, with a pyramid of them for the zoomed-out views, which need no network."""

import weakref
from contextlib import ExitStack
from pathlib import Path

import pyvips

from cldiff.errors import CLDiffError
from cldiff.images import colour
from cldiff.images.canvas import Canvas
from cldiff.images.pixels import Samples
from cldiff.images.reading import Page
from cldiff.upscale.pages.rendering import displayable

TILE = 512
OVERVIEW_PIXELS, OVERVIEW_SIDE = 1_000_000, 4096


class Picture:
    """Its files are closed when the last request that uses it has ended."""

    def __init__(self, page: Page, pages: int, scratch: Path) -> None:
        page.check()
        self.page, self.pages = page, pages
        with ExitStack() as files:
            self.canvas, self.profile = files.enter_context(page.pixels(scratch))
            with self.canvas.image() as image:
                image = displayable(colour.with_profile(image.crop(*page.lead, page.width, page.height), self.profile))
                self.shown_profile = colour.field(image, colour.PROFILE)
                self.levels = [files.enter_context(Canvas.of(image, scratch))]
            while (shape := self.levels[-1].shape)[0] * shape[1] > OVERVIEW_PIXELS or max(shape) > OVERVIEW_SIDE:
                with self.levels[-1].image() as image:
                    self.levels.append(files.enter_context(Canvas.of(image.shrink(2, 2, ceil=True), scratch)))
            weakref.finalize(self, files.pop_all().close)

    def overview(self) -> bytes:
        height, width, _ = self.levels[-1].shape
        return png(self.levels[-1][0:height, 0:width], self.shown_profile)

    def tile(self, level: int, column: int, row: int) -> bytes:
        """Level 0 is the original, and each further one has half the width."""
        height, width, _ = self.levels[level].shape if level < len(self.levels) else (0, 0, 0)
        top, left = row * TILE, column * TILE
        if top >= height or left >= width:
            raise CLDiffError("that tile lies outside the picture")
        samples = self.levels[level][top : min(top + TILE, height), left : min(left + TILE, width)]
        return png(samples, self.shown_profile)


def png(samples: Samples, profile: bytes) -> bytes:
    return encoded(displayable(colour.with_profile(as_image(samples), profile)))


def encoded(image: pyvips.Image) -> bytes:
    """Lossless, so that what is judged is what would be saved. On loopback, compression only costs time."""
    return bytes(image.pngsave_buffer(compression=0, keep="icc"))


def as_image(samples: Samples) -> pyvips.Image:
    spaces = ("grey16", "rgb16") if samples.dtype.name == "uint16" else ("b-w", "srgb")
    return pyvips.Image.new_from_array(samples, interpretation=spaces[samples.shape[2] > 2])
