"""Pillow images in and out of the Python call."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyvips
from PIL import Image

from cldiff.errors import CLDiffError
from cldiff.images import colour
from cldiff.images.pixels import Samples


def enlarge(image: object, enlarge_array: Callable[[Samples], Samples], scale: float) -> Image.Image:
    """As with Pillow's own `resize`, the pixels are not turned: the orientation stays in the EXIF."""
    samples, info = read(image)
    if "dpi" in info:
        info["dpi"] = tuple(scale * value for value in info["dpi"])
    result = Image.fromarray(enlarge_array(samples))
    result.info.update(info.items())
    return result


def read(image: object) -> tuple[Samples, dict[str, Any]]:
    """Grey or RGB samples, and the metadata that goes with them."""
    if not isinstance(image, Image.Image):
        raise CLDiffError(f"expected a numpy array, a tensor or a Pillow image, not {type(image).__name__}")
    info: dict[str, Any] = {key: image.info[key] for key in ("icc_profile", "exif", "xmp", "dpi") if key in image.info}
    if image.mode in ("CMYK", "LAB"):
        rgb = colour.to_rgb(_to_vips(image))
        samples, info["icc_profile"] = rgb.numpy(), rgb.get(colour.PROFILE)
    elif image.mode.startswith(("I;16", "F")):
        samples = np.asarray(image)
    elif image.mode == "I":
        raise CLDiffError("mode I has no fixed range; convert the image to I;16 or F")
    else:
        base = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        samples = np.asarray(image.convert(base + "A" * image.has_transparency_data))
    return samples, info


def _to_vips(image: Image.Image) -> pyvips.Image:
    if image.mode == "LAB":
        planes = np.stack([np.asarray(band) for band in image.split()], 2)
        return pyvips.Image.new_from_array((planes - (0, 128, 128)) * (100 / 255, 1, 1), interpretation="lab")
    inks = pyvips.Image.new_from_array(np.asarray(image), interpretation="cmyk")
    return colour.with_profile(inks, image.info.get("icc_profile"))
