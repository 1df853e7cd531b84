"""Random copies of a picture, as they arrive from different sources. The duplicates benchmark uses them too."""

import io
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance, ImageOps


def rescaled(image: Image.Image, random: Generator) -> Image.Image:
    factor = random.uniform(0.3, 1.2)
    return image.resize((round(image.width * factor), round(image.height * factor)), Image.Resampling.BICUBIC)


def recompressed(image: Image.Image, random: Generator) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=int(random.integers(20, 76)))
    return Image.open(file)


def retoned(image: Image.Image, random: Generator) -> Image.Image:
    gamma, gains = random.uniform(0.7, 1.4), random.uniform(0.88, 1.12, 3)
    curves = (np.linspace(0, 1, 256) ** gamma * gains[:, None]).clip(0, 1) * 255
    image = image.point(curves.round().astype(int).ravel().tolist())
    image = ImageEnhance.Contrast(image).enhance(random.uniform(0.7, 1.3))
    return ImageEnhance.Color(image).enhance(0 if random.random() < 0.2 else random.uniform(0.6, 1.4))


def mirrored(image: Image.Image, random: Generator) -> Image.Image:
    return ImageOps.mirror(image)


def turned(image: Image.Image, random: Generator) -> Image.Image:
    return image.rotate(90 * int(random.integers(1, 4)), expand=True)


def mounted(image: Image.Image, random: Generator) -> Image.Image:
    left, top, right, bottom = (random.uniform(0.02, 0.1, 4) * (image.size * 2)).astype(int).tolist()
    colour = [(0, 0, 0), (255, 255, 255), tuple(random.integers(40, 230, 3).tolist())][random.integers(3)]
    return ImageOps.expand(image, (left, top, right, bottom), colour)


def cropped(image: Image.Image, random: Generator) -> Image.Image:
    return _crop(image, random.uniform(0, 0.1, 4))


def cropped_fully(image: Image.Image, random: Generator) -> Image.Image:
    return _crop(image, np.full(4, 0.1))


def detail(image: Image.Image, random: Generator) -> Image.Image:
    start = random.uniform(0, 0.29, 2)
    return _crop(image, np.concatenate([start, 0.29 - start]))


def _crop(image: Image.Image, shares: np.ndarray) -> Image.Image:
    left, top, right, bottom = (shares * (image.size * 2)).astype(int).tolist()
    return image.crop((left, top, image.width - right, image.height - bottom))


def combined(image: Image.Image, random: Generator) -> Image.Image:
    for change in (rescaled, cropped if random.random() < 0.5 else mounted, retoned):
        image = change(image, random)
    return recompressed(mirrored(image, random) if random.random() < 0.5 else image, random)


KINDS: dict[str, Callable[[Image.Image, Generator], Image.Image]] = {
    "rescaled": rescaled,
    "recompressed": recompressed,
    "retoned": retoned,
    "mirrored": mirrored,
    "turned": turned,
    "mounted": mounted,
    "cropped unevenly": cropped,
    "cropped 10% a side": cropped_fully,
    "combined": combined,
}
