"""The one way into an image file: its pages, what their headers say, and their pixels."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import pyvips

from cldiff.errors import CLDiffError
from cldiff.images import colour, faults, xmp
from cldiff.images.canvas import format_of
from cldiff.images.decoded import FLIPPED, MIRRORED, TRANSPOSED, Decoded, all_samples
from cldiff.images.decoders.decoder import Decoder, Place
from cldiff.images.decoders.kinds import identify
from cldiff.images.faults import Damaged, TooLarge, explain
from cldiff.images.pixels import Pixels

__all__ = ["FAULTS", "MAX_PIXELS", "Damaged", "Page", "Place", "TooLarge"]
__all__ += ["explain", "open_pages", "pages", "read_srgb", "verify"]

MAX_PIXELS = 2_000_000_000
MAX_SIDE = 10_000_000
JPEG_BLOCK = 8
FAULTS = (CLDiffError, OSError, pyvips.Error)


def pages(path: Path) -> list[Place]:
    """The pictures in a file. The levels of a pyramid, thumbnails and masks are not pictures of their own."""
    if path.exists() and not path.is_file():
        raise CLDiffError("it is not a regular file")
    with path.open("rb") as file, faults.on_page(None):
        places = identify(file).decoder.places(path, file)
    return [place._replace(page=page) for page, place in enumerate(places, 1)] if len(places) > 1 else places


class Page:
    """Reads only the header, until pixels are asked for. Sizes are those of the upright picture."""

    def __init__(self, place: Place) -> None:
        self.place = place
        with place.path.open("rb") as file, faults.on_page(place.page):
            kind = identify(file)
            self._decoder = stored = kind.decoder(place, file)
            if min(stored.width, stored.height) < 1:
                raise faults.damaged("it has no pixels")
        self.kind, self.suffix = kind.name, kind.suffix
        self.metadata, self.profile = stored.metadata, stored.profile
        self.turned = self.metadata.orientation in TRANSPOSED
        self.width, self.height = (stored.height, stored.width) if self.turned else (stored.width, stored.height)
        conversion = colour.Conversion(stored.space, np.dtype(stored.dtype), stored.profile)
        self.bands, self.format = conversion.colours + stored.alpha, format_of(conversion.dtype)
        if stored.space in ("cmyk", "lab"):
            self.metadata.forget_colour_space()

    @property
    def resolution(self) -> tuple[float, float]:
        """Pixels a millimetre, across and down. Where a file says nothing, viewers take 72 dpi."""
        x, y = self._decoder.resolution or self.metadata.resolution or (72 / 25.4, 72 / 25.4)
        return (y, x) if self.turned else (x, y)

    @property
    def lead(self) -> tuple[int, int]:
        """Columns and rows added at the left and top, so that a turned JPEG's blocks still start at the origin."""
        orientation = self.metadata.orientation if self.kind == "jpeg" else 1
        left = -self.width % JPEG_BLOCK if orientation in MIRRORED else 0
        top = -self.height % JPEG_BLOCK if orientation in FLIPPED else 0
        return left, top

    @property
    def is_result(self) -> bool:
        """Whether CLDiff made it, by the record in its XMP."""
        return bool(xmp.read_record(self.metadata.xmp))

    @property
    def remarks(self) -> list[str]:
        """What a result will lack."""
        unusable = self.profile and not colour.fits(self.profile, self._decoder.space) and self._decoder.space != "lab"
        remarks = {
            "its ICC profile is damaged or does not fit its channels, and was left off": unusable,
            "its extended XMP, the part beyond JPEG's 64 kB, was left off": b"HasExtendedXMP" in self.metadata.xmp,
            "its channels that are neither colour nor transparency were left off": self._decoder.spare_channels,
        }
        return [remark for remark, applies in remarks.items() if applies]

    def check(self, max_pixels: float = MAX_PIXELS) -> None:
        size = f"{self.width:,} x {self.height:,} px"
        with faults.on_page(self.place.page):
            if self.width * self.height > max_pixels:
                raise TooLarge(f"{size} is over the limit of {max_pixels:,.0f} pixels")
            if max(self.width, self.height) > MAX_SIDE:
                raise CLDiffError(f"{size} is over the limit of {MAX_SIDE:,} a side")
            if self.metadata.frames > 1:
                raise CLDiffError(f"it is an animation of {self.metadata.frames} frames; save them as separate files")

    def verify(self) -> None:
        """Decode every pixel, and keep none."""
        deque(all_samples(self._decoder), maxlen=0)

    @contextmanager
    def pixels(self, folder: Path | None = None, *, lazy: bool = False) -> Iterator[tuple[Decoded, bytes]]:
        """Upright grey or RGB after the `lead`, and its ICC profile. It is decoded to a nameless file in `folder`.

        All of it is decoded first, so that damage shows at once. If `lazy`, each part is decoded when it is read.
        """
        with Decoded(self._decoder, self._conversion, self.metadata.orientation, self.lead, folder) as decoded:
            if not lazy:
                decoded.decode_all()
            yield decoded, self._conversion.profile

    @contextmanager
    def srgb(self, folder: Path | None = None) -> Iterator[pyvips.Image]:
        """Upright 8-bit sRGB on white, to crop and resize in any order. All of it is decoded first, to disk."""
        with self._image(self._decoder, folder) as image:
            yield colour.on_white(image)

    def thumbnail(self, width: int, height: int) -> Pixels:
        """The whole picture at exactly this size, in sRGB, from the smallest stored version that is large enough."""
        across, down = (height, width) if self.turned else (width, height)
        with faults.on_page(self.place.page):
            enough = [
                each for each in self._decoder.reductions() if each.width >= 2 * across and each.height >= 2 * down
            ]
        with self._image(min([self._decoder, *enough], key=lambda each: each.width), None) as image:
            image = colour.on_white(image) if image.hasalpha() else image
            return colour.on_white(image.resize(width / image.width, vscale=height / image.height)).numpy()

    @contextmanager
    def _image(self, decoder: Decoder, folder: Path | None) -> Iterator[pyvips.Image]:
        with Decoded(decoder, self._conversion, self.metadata.orientation, (0, 0), folder) as decoded:  # noqa: SIM117
            with decoded.image() as image:
                yield colour.with_profile(image, self._conversion.profile)

    @cached_property
    def _conversion(self) -> colour.Conversion:
        stored = self._decoder
        return colour.Conversion.of(all_samples(stored), stored.space, np.dtype(stored.dtype), stored.profile)


def open_pages(path: Path, max_pixels: float = MAX_PIXELS) -> list[Page]:
    """Every picture in a file, with its header checked."""
    found = [Page(place) for place in pages(path)]
    for page in found:
        page.check(max_pixels)
    return found


def verify(path: Path, max_pixels: float = MAX_PIXELS) -> list[Page]:
    """As `open_pages`, and every pixel is decoded."""
    found = open_pages(path, max_pixels)
    for page in found:
        page.verify()
    return found


def read_srgb(path: Path, max_pixels: float = MAX_PIXELS) -> Pixels:
    """A file's first picture, whole in memory."""
    with open_pages(path, max_pixels)[0].srgb() as image:
        return image.numpy()
