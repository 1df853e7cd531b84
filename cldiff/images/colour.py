"""Colour spaces. Grey and RGB keep their own; CMYK and Lab, which the networks cannot take, become RGB."""

import pyvips

PROFILE = "icc-profile-data"
CONVERTED = ("cmyk", "lab", "labs")


def field(image: pyvips.Image, name: str) -> bytes:
    return bytes(image.get(name)) if image.get_typeof(name) else b""


def with_profile(image: pyvips.Image, profile: bytes | None) -> pyvips.Image:
    """A profile that is damaged, or that describes another colour space, is left off: viewers ignore it too."""
    image = image.copy()
    image.remove(PROFILE)
    space = b"CMYK" if image.interpretation == "cmyk" else b"GRAY" if image.bands < 3 else b"RGB "
    if profile and (profile[16:20], profile[36:40]) == (space, b"acsp") and int.from_bytes(profile[:4]) <= len(profile):
        image.set_type(pyvips.GValue.blob_type, PROFILE, profile)
    return image


def to_rgb(image: pyvips.Image) -> pyvips.Image:
    """Press colours go to sRGB, and Lab to the wider Display P3."""
    if image.interpretation not in CONVERTED:
        return image
    depth, colours = 16 if image.format in ("ushort", "short") else 8, 4 if image.interpretation == "cmyk" else 3
    if image.bands > colours:  # Kept apart, because libvips takes CMYK's alpha for 8 bits whatever its depth.
        rgb = to_rgb(image[:colours])
        return rgb.bandjoin(
            (image[colours] * (65535 / 32767 if image.format == "short" else 1)).rint().cast(rgb.format)
        )
    if colours == 3:
        return image.colourspace("lab").icc_export(output_profile="p3", depth=depth)
    if field(image, PROFILE) or not _is_arithmetic(image, 2**depth - 1):
        return image.icc_transform("srgb", embedded=True, input_profile="cmyk", intent="perceptual", depth=depth)
    light = image.invert()
    rgb = (light[:3] * light[3] / (2**depth - 1)).rint().cast(image.format)
    return rgb.copy(interpretation="rgb16" if depth == 16 else "srgb").icc_transform("srgb", depth=depth)


def to_8_bits(image: pyvips.Image) -> pyvips.Image:
    if image.format == "uchar":
        return image
    rounded = (image * (255 / 65535 if image.format == "ushort" else 255)).rint().cast("uchar")
    return rounded.copy(interpretation="b-w" if image.bands < 3 else "srgb")


def to_srgb(image: pyvips.Image) -> pyvips.Image:
    """8-bit sRGB, for the web. Alpha is kept."""
    image = to_8_bits(image)
    return image.icc_transform("srgb", embedded=True) if field(image, PROFILE) else image.colourspace("srgb")


def on_white(image: pyvips.Image) -> pyvips.Image:
    """8-bit sRGB of three bands."""
    image = to_srgb(image)
    return image.flatten(background=255) if image.hasalpha() else image


def _is_arithmetic(inks: pyvips.Image, full: int) -> bool:
    """Whether CMYK is 1 - RGB, as imaging libraries write it. Only a real separation prints all four inks together."""
    least = inks[0].bandrank([inks[1], inks[2], inks[3]], index=0)
    return bool(least.avg() < full / 255)
