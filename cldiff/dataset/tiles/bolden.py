"""Tiles with stronger ink. Dense, sharp strokes are the hardest thing to enlarge, and a collection has few of them."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from cldiff.images.pixels import Pixels

SUPERSAMPLING = 3
JOINTS = 9


def bolden(tile: Pixels, random: np.random.Generator) -> Pixels:
    """Either its levels stretched until they clip, as in a retouched scan, or synthetic strokes laid over it."""
    if random.random() < 0.55:
        mean = tile.mean((0, 1))
        bolder = mean + (tile - mean) * random.uniform(1.2, 2.5) + random.uniform(0, 50)
    else:
        bolder = tile * (1 - random.uniform(0.25, 0.9) * _strokes(len(tile), random)[:, :, None])
    return np.rint(bolder).clip(0, 255).astype(np.uint8)


def _strokes(size: int, random: np.random.Generator) -> NDArray[np.floating]:
    """The ink, from 0 to 1, of one brush that draws tufts of like strokes: needles, leaves, reeds and hatching."""
    image = Image.new("L", (size * SUPERSAMPLING,) * 2)
    draw = ImageDraw.Draw(image)
    width = np.exp(random.uniform(np.log(1.2), np.log(7)))
    length = width * random.uniform(2, 8) + random.uniform(4, 25)
    palest = random.uniform(0.3, 1)
    for _ in range(1 + int(random.uniform(0.03, 0.15) * size**2 / (width * length))):
        start, angle = random.uniform(0, size, 2), random.uniform(0, 2 * np.pi)
        fan, bend, gap = random.normal(0, 0.25), random.normal(0, 0.8), width * random.uniform(1.3, 3) + 1
        shape = length * random.lognormal(0, 0.4), width * random.lognormal(0, 0.25)
        ink = random.uniform(palest, 1)
        for _ in range(random.integers(1, 9)):
            angle += fan + random.normal(0, 0.08)
            start += gap * np.array([-np.sin(angle), np.cos(angle)]) + random.normal(0, 0.3 * gap, 2)
            outline = start + _outline(*shape, angle, bend + random.normal(0, 0.3), random)
            draw.polygon((outline * SUPERSAMPLING).ravel().tolist(), fill=int(255 * ink * random.uniform(0.8, 1)))
    image = image.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.9) * SUPERSAMPLING))
    return np.asarray(image.resize((size, size), Image.Resampling.LANCZOS), np.float32) / 255


def _outline(
    length: float, width: float, angle: float, bend: float, random: np.random.Generator
) -> NDArray[np.float64]:
    """A curved stroke from the origin, which swells and tapers."""
    along = np.linspace(0, 1, JOINTS)
    heading = np.stack([np.cos(angle + bend * along), np.sin(angle + bend * along)], 1)
    spine = heading.cumsum(0) * length / JOINTS * random.uniform(0.7, 1.3)
    swell = np.sin(np.pi * (0.03 + 0.94 * along ** random.uniform(0.5, 1.2))) ** 0.5 * random.lognormal(0, 0.12, JOINTS)
    side = width / 2 * swell[:, None] * heading[:, ::-1] * [-1, 1]
    return np.vstack([spine + side, (spine - side)[::-1]])
