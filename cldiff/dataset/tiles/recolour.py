"""Tiles in colours that ink paintings lack: gold on indigo, colour bars, labels. Unmet, they come out as noise."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from cldiff.images.pixels import Pixels, luma

SUPERSAMPLING = 2


def recolour(tile: Pixels, random: np.random.Generator) -> Pixels:
    """New colours for its ink and its ground, or graphics laid over it, or both."""
    choice = random.random()
    if choice < 0.6:
        tile = _duotone(tile, random)
    return _overlaid(tile, random) if choice > 0.45 else tile


def _colour(random: np.random.Generator) -> np.ndarray:
    """From anywhere in the colour cube, and often from its faces and corners."""
    return random.uniform(-90, 345, 3).clip(0, 255)


def _duotone(tile: Pixels, random: np.random.Generator) -> Pixels:
    plane = luma(tile)
    darkest, lightest = np.percentile(plane[::4, ::4], (1, 99))
    share = ((plane - darkest) / max(lightest - darkest, 60))[:, :, None]
    ink, ground = _colour(random), _colour(random)
    return np.rint(ink + share * (ground - ink) * random.uniform(0.5, 1)).clip(0, 255).astype(np.uint8)


def _overlaid(tile: Pixels, random: np.random.Generator) -> Pixels:
    """Patches of flat colour and ramps, some with lettering."""
    side = len(tile) * SUPERSAMPLING
    layer = Image.new("RGBA", (side, side))
    for _ in range(random.integers(3, 14)):
        size = [int(side * length) for length in random.uniform(0.08, 0.6, 2)]
        corners = [_colour(random) for _ in range(4)] if random.random() < 0.25 else [_colour(random)] * 4
        patch = Image.fromarray(np.array(corners, np.uint8).reshape(2, 2, 3)).resize(size, Image.Resampling.BILINEAR)
        if random.random() < 0.4:
            text = "".join(random.choice(list(string.ascii_letters + string.digits + "    \n\n\n"), 120))
            font = ImageFont.load_default(SUPERSAMPLING * random.uniform(12, 50))
            ImageDraw.Draw(patch).multiline_text((0, 0), text, tuple(map(int, _colour(random))), font)
        left, top = (int(side * place) for place in random.uniform(-0.1, 0.9, 2))
        layer.paste(patch, (left, top))
    soft = layer.convert("RGBa").filter(ImageFilter.GaussianBlur(random.uniform(0, 2))).reduce(SUPERSAMPLING)
    return np.asarray(Image.alpha_composite(Image.fromarray(tile).convert("RGBA"), soft.convert("RGBA")))[:, :, :3]
