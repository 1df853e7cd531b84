"""Decoding originals for the dataset."""

from pathlib import Path

import pyvips

from cldiff.errors import CLDiffError
from cldiff.images.pixels import Pixels

MAX_PIXELS = 500_000_000
LOADERS = ("jpeg", "png", "webp", "tiff", "gif", "heif")
NOT_AN_IMAGE = "not a JPEG, PNG, WebP, TIFF, GIF or AVIF image, or its header is damaged"

pyvips.cache_set_max(0)  # Each file is read once, so the cache would only hold memory and descriptors.


def open_image(path: Path) -> pyvips.Image:
    """Read the header. Pixels are decoded when they are first used, and a cut file fails then."""
    try:
        with path.open("rb") as file:
            source = pyvips.Source.new_from_descriptor(file.fileno())
        image = pyvips.Image.new_from_source(source, "", fail_on="truncated")
    except pyvips.Error as error:
        raise CLDiffError(NOT_AN_IMAGE) from error
    if not image.get("vips-loader").startswith(LOADERS):
        raise CLDiffError(NOT_AN_IMAGE)
    if image.width * image.height > MAX_PIXELS:
        raise CLDiffError(f"{image.width} x {image.height} px is over the limit of {MAX_PIXELS // 10**6} megapixels")
    return image


def to_srgb(image: pyvips.Image) -> pyvips.Image:
    """Upright 8-bit sRGB, with any transparency laid on white."""
    image = image.autorot()
    if image.get_typeof("icc-profile-data"):
        image = image.icc_transform("srgb", embedded=True, depth=8)
    image = image.colourspace("srgb")
    return (image[:4].flatten(background=255) if image.hasalpha() else image[:3]).cast("uchar")


def read_srgb(path: Path) -> Pixels:
    return to_srgb(open_image(path)).numpy()
