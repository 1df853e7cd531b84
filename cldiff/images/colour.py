"""Colour spaces. Grey and RGB keep their own; CMYK and Lab, which the networks cannot take, become RGB."""

from collections.abc import Iterable
from functools import cache
from typing import Any, Self

import numpy as np
import pyvips

from cldiff.images.pixels import Samples, peak

PROFILE = "icc-profile-data"
SIGNATURES = {"grey": b"GRAY", "rgb": b"RGB ", "cmyk": b"CMYK"}


class Conversion:
    """From a decoder's samples to grey or RGB. Press colours go to sRGB, and Lab to the wider Display P3."""

    def __init__(self, space: str, dtype: np.dtype[Any], profile: bytes, arithmetic: bool = False) -> None:
        self.space, self.arithmetic, self.own = space, arithmetic, profile if fits(profile, space) else b""
        self.colours = 1 if space == "grey" else 3
        self.dtype = np.dtype("uint16") if space == "cmyk" and dtype.kind == "f" else dtype

    @classmethod
    def of(cls, parts: Iterable[Samples], space: str, dtype: np.dtype[Any], profile: bytes) -> Self:
        """`parts` are those of the picture. They are read only for CMYK that has no profile."""
        return cls(space, dtype, profile, space == "cmyk" and not fits(profile, space) and _is_arithmetic(parts))

    @property
    def profile(self) -> bytes:
        """Of the converted samples."""
        name = {"cmyk": "srgb", "lab": "p3"}.get(self.space)
        return builtin_profile(name) if name else self.own

    def __call__(self, samples: Samples) -> Samples:
        if self.space in ("grey", "rgb"):
            return samples
        white, depth = peak(self.dtype), 8 * self.dtype.itemsize
        if samples.dtype.kind == "f":
            samples = (samples.clip(0, 1) * white).round().astype(self.dtype)
        colours, alpha = np.split(samples, [4 if self.space == "cmyk" else 3], axis=2)
        image = pyvips.Image.new_from_array(colours, interpretation=self.space)
        if self.space == "lab":
            step = 256 / (white + 1)
            rgb = image.linear([100 / white, step, step], [0, -128, -128]).icc_export(output_profile="p3", depth=depth)
        elif self.arithmetic:
            light = image.invert()
            rgb = (light[:3] * light[3] / white).rint().cast(image.format)
        else:
            image = with_profile(image, self.own)
            rgb = image.icc_transform("srgb", embedded=True, input_profile="cmyk", intent="perceptual", depth=depth)
        return np.dstack([rgb.numpy().reshape(*colours.shape[:2], 3), alpha])


def _is_arithmetic(inks: Iterable[Samples]) -> bool:
    """Whether CMYK is 1 - RGB, as imaging libraries write it. Only a real separation prints all four inks together."""
    total, pixels = 0.0, 0
    for part in inks:
        least = np.minimum.reduce([part[..., ink] for ink in range(4)])
        total, pixels = total + float(least.sum()) / peak(part.dtype), pixels + least.size
    return total < pixels / 255


def field(image: pyvips.Image, name: str) -> bytes:
    return bytes(image.get(name)) if image.get_typeof(name) else b""


@cache
def builtin_profile(name: str) -> bytes:
    return bytes(pyvips.Operation.call("profile_load", name))


def fits(profile: bytes, space: str) -> bool:
    """Viewers ignore a profile that is damaged, or that describes another colour space."""
    whole = profile[36:40] == b"acsp" and int.from_bytes(profile[:4]) <= len(profile)
    return whole and profile[16:20] == SIGNATURES.get(space)


def with_profile(image: pyvips.Image, profile: bytes | None) -> pyvips.Image:
    """A profile that does not fit is left off."""
    image = image.copy()
    image.remove(PROFILE)
    if profile and fits(profile, "cmyk" if image.interpretation == "cmyk" else "grey" if image.bands < 3 else "rgb"):
        image.set_type(pyvips.GValue.blob_type, PROFILE, profile)
    return image


def converted(samples: Samples, space: str, profile: bytes) -> tuple[Samples, bytes]:
    """A whole picture that is in memory, and its profile."""
    convert = Conversion.of([samples], space, samples.dtype, profile)
    return convert(samples), convert.profile


def to_rgb(image: pyvips.Image) -> pyvips.Image:
    """8-bit CMYK or floating-point Lab, in memory."""
    samples, space = np.atleast_3d(image.numpy()), image.interpretation
    if space == "lab":
        samples = (samples * (2.55, 1, 1) + (0, 128, 128)).round().astype(np.uint8)
    profile = field(image, PROFILE)
    convert = Conversion(space, samples.dtype, profile, space == "cmyk" and not profile and _is_arithmetic([samples]))
    return with_profile(pyvips.Image.new_from_array(convert(samples), interpretation="srgb"), convert.profile)


def to_8_bits(image: pyvips.Image) -> pyvips.Image:
    if image.format == "uchar":
        return image
    rounded = (image * (255 / 65535 if image.format == "ushort" else 255)).rint().cast("uchar")
    return rounded.copy(interpretation="b-w" if image.bands < 3 else "srgb")


def to_srgb(image: pyvips.Image) -> pyvips.Image:
    """8-bit sRGB. Alpha is kept. A profile is applied before depth is lost, or a linear one would leave bands."""
    if not field(image, PROFILE):
        return to_8_bits(image).colourspace("srgb")
    if image.hasalpha():
        return to_srgb(image[:-1]).bandjoin(to_8_bits(image[-1]))
    if image.format == "float":
        image = (image * 65535).rint().cast("ushort").copy(interpretation="grey16" if image.bands < 3 else "rgb16")
    return image.icc_transform("srgb", embedded=True, depth=8)


def on_white(image: pyvips.Image) -> pyvips.Image:
    """8-bit sRGB of three bands, with no profile."""
    image = with_profile(to_srgb(image), None)
    return image.flatten(background=255) if image.hasalpha() else image
