"""The size that was asked for, and the scale and the part of the result that it means for one picture."""

import re
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple, Self

from cldiff.errors import CLDiffError
from cldiff.upscale.tiles import Box

MAX_SCALE = 16
MAX_DPI = 65_535
"""The most that a JPEG can state."""
INCHES = {"mm": 1 / 25.4, "cm": 1 / 2.54, "in": 1.0}


class Geometry(NamedTuple):
    scale: float
    box: Box
    """What is wanted of the whole result, in its pixels."""


@dataclass(frozen=True)
class Size:
    """At most one of `scale`, `width` and `height`. The last two are in pixels, and with a region they are its own."""

    scale: float | None = None
    width: int | None = None
    height: int | None = None
    dpi: float | None = None
    region: Box | None = None
    """In pixels of the upright input."""

    def __post_init__(self) -> None:
        if sum(value is not None for value in (self.scale, self.width, self.height)) > 1:
            raise CLDiffError("give only one of --scale, --width and --height: the proportions are always kept")
        if self.scale is not None:
            check_scale(self.scale)
        _check_dpi(self.dpi)
        if self.region and (min(self.region) < 0 or min(self.region.height, self.region.width) < 1):
            raise CLDiffError("a region's X and Y must be at least 0, and its W and H at least 1")

    @classmethod
    def parse(
        cls,
        scale: float | None = None,
        width: str | None = None,
        height: str | None = None,
        dpi: float | None = None,
        region: str | None = None,
    ) -> Self:
        """From the values of the command's options."""
        _check_dpi(dpi)
        return cls(scale, _pixels("--width", width, dpi), _pixels("--height", height, dpi), dpi, _region(region))

    def of(self, width: int, height: int, default_scale: float) -> Geometry:
        picture = Box(0, 0, height, width)
        region = self.region or picture
        if region.within(picture) != region:
            raise CLDiffError(f"the region {region_text(region)} reaches outside its {width:,} x {height:,} px")
        scale = self.scale or default_scale
        for name, wanted, given in (("width", self.width, region.width), ("height", self.height, region.height)):
            if wanted is not None:
                scale = wanted / given
                if not 1 <= scale <= MAX_SCALE:
                    limits = f"{given:,} to {MAX_SCALE * given:,} px, which is 1 to {MAX_SCALE} times its own"
                    raise CLDiffError(f"its {name} can become {limits}, and not {wanted:,} px")
        down, across = scaled(region.height, scale), scaled(region.width, scale)
        top = min(scaled(region.top, scale), scaled(height, scale) - down)
        left = min(scaled(region.left, scale), scaled(width, scale) - across)
        return Geometry(scale, Box(top, left, top + down, left + across))

    def label(self, default_scale: float) -> str:
        """For a result's name: x4, x1.5, w3000 or h3000, after the region if there is one."""
        size = f"w{self.width}" if self.width else f"h{self.height}" if self.height else ""
        region = f"r{region_text(self.region).replace(',', '-')}." if self.region else ""
        return region + (size or f"x{number_text(self.scale or default_scale)}")


def scaled(length: int, scale: float) -> int:
    return round(length * scale)


def check_scale(scale: object) -> None:
    if not isinstance(scale, Real) or isinstance(scale, bool) or not 1 <= float(scale) <= MAX_SCALE:
        raise CLDiffError(f"the scale must be a number from 1 to {MAX_SCALE}, not {scale!r}")


def number_text(number: float) -> str:
    """Every digit, and none after a whole number."""
    return repr(float(number)).removesuffix(".0")


def region_text(region: Box) -> str:
    return f"{region.left},{region.top},{region.width},{region.height}"


def _check_dpi(dpi: float | None) -> None:
    if dpi is not None and not 1 <= dpi <= MAX_DPI:
        raise CLDiffError(f"--dpi must be from 1 to {MAX_DPI:,}, not {dpi:g}")


def _pixels(option: str, length: str | None, dpi: float | None) -> int | None:
    if length is None:
        return None
    match = re.fullmatch(r"(\d{1,9})\s*(?:px)?|(\d{1,9}\.?\d*|\.\d+)\s*(mm|cm|in)", length.strip().lower())
    if not match:
        raise CLDiffError(f"{option} must be like 3000, 3000px, 420mm, 59.4cm or 20in, not {length!r}")
    if not match[1] and dpi is None:
        raise CLDiffError(f"{option} {length} is a printed size, so it needs --dpi, such as --dpi 300")
    pixels = int(match[1]) if match[1] else round(float(match[2]) * INCHES[match[3]] * (dpi or 0))
    if not pixels:
        raise CLDiffError(f"{option} {length} is less than one pixel")
    return pixels


def _region(text: str | None) -> Box | None:
    if text is None:
        return None
    if not (match := re.fullmatch("[,，]".join([r"\s*(\d{1,9})\s*"] * 4), text)):
        raise CLDiffError(f"--region must be X,Y,W,H in whole pixels of the input, such as 0,0,800,600, not {text!r}")
    left, top, width, height = map(int, match.groups())
    return Box(top, left, top + height, left + width)
