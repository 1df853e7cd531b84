"""How a ground truth becomes an input: the benchmark's three ways, and the random ones of training."""

import io
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from cldiff import cubic
from cldiff.images.pixels import Pixels

INPUTS = ("clean", "jpeg", "scan")


@lru_cache(maxsize=16)
def _reduction_matrix(length: int, scale: int) -> NDArray[np.float32]:
    """Antialiased Keys cubic (a = -0.5) with symmetric edges. At x2 and x4, float32 holds every product exactly."""
    offsets = np.arange(-2 * scale, 3 * scale)
    taps = cubic.keys((offsets - (scale - 1) / 2) / scale) / scale
    rows = np.arange(length // scale)[:, None]
    sources = np.pad(np.arange(length), 3 * scale, mode="symmetric")[(rows + 3) * scale + offsets]
    matrix = np.zeros((length // scale, length), np.float32)
    np.add.at(matrix, (rows, sources), taps)
    return matrix


def reduce(pixels: Pixels, scale: int) -> Pixels:
    """MATLAB's bicubic reduction, bit for bit: height first, rounding half up after each pass."""
    x = pixels[: pixels.shape[0] // scale * scale, : pixels.shape[1] // scale * scale].astype(np.float32)
    for _ in range(2):
        shorter = _reduction_matrix(len(x), scale) @ x.reshape(len(x), -1)
        x = np.floor(shorter + 0.5).clip(0, 255).reshape(-1, *x.shape[1:]).swapaxes(0, 1)
    return np.ascontiguousarray(x, np.uint8)


def blur(pixels: Pixels, deviation: float) -> Pixels:
    return np.asarray(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(deviation)))


def add_noise(pixels: Pixels, deviation: float, random: np.random.Generator, *, grey: bool = False) -> Pixels:
    noise = random.standard_normal((*pixels.shape[:2], 1 if grey else 3), np.float32)
    return np.rint(pixels + deviation * noise).clip(0, 255).astype(np.uint8)


def compress(pixels: Pixels, codec: str = "JPEG", **options: Any) -> Pixels:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, codec, **options)
    return np.asarray(Image.open(buffer))


def benchmark_input(pixels: Pixels, scale: int, kind: str) -> Pixels:
    if kind == "scan":
        return compress(add_noise(reduce(blur(pixels, 1.5), scale), 3, np.random.default_rng(0)), quality=85)
    clean = reduce(pixels, scale)
    return {"clean": clean, "jpeg": compress(clean, quality=75)}[kind]


def web_copy(pixels: Pixels, scale: int, random: np.random.Generator) -> Pixels:
    return _saved(_reduced(pixels, scale, 0.15, random), (40, 80, 97), random)


def scan(pixels: Pixels, scale: int, random: np.random.Generator) -> Pixels:
    """Soft and noisy, and mostly compressed."""
    low = _reduced(_softened(pixels, scale, random), scale, 0.15, random)
    low = add_noise(low, random.triangular(0, 2.5, 7), random, grey=random.random() < 0.2)
    return low if random.random() < 0.15 else _saved(low, (65, 87, 98), random)


def lossless(pixels: Pixels, scale: int, random: np.random.Generator) -> Pixels:
    """Often soft, or made by another kernel."""
    return _reduced(_softened(pixels, scale, random) if random.random() < 0.6 else pixels, scale, 0.5, random)


def _softened(pixels: Pixels, scale: int, random: np.random.Generator) -> Pixels:
    return blur(pixels, random.triangular(0.3, 1.5, 1.6 + scale / 4))


def _reduced(pixels: Pixels, scale: int, other_kernels: float, random: np.random.Generator) -> Pixels:
    if random.random() >= other_kernels:
        return reduce(pixels, scale)
    kernel = (Image.Resampling.BOX, Image.Resampling.BILINEAR, Image.Resampling.LANCZOS)[random.integers(3)]
    return np.asarray(Image.fromarray(pixels).resize((pixels.shape[1] // scale, pixels.shape[0] // scale), kernel))


def _saved(low: Pixels, qualities: tuple[int, int, int], random: np.random.Generator) -> Pixels:
    """As JPEG or WebP. `qualities` are the lowest, the likeliest and the highest."""
    quality = round(random.triangular(*qualities))
    if random.random() < 0.1:
        return compress(low, "WEBP", quality=quality, method=1)
    # A picture that was cropped or turned after compression has its blocks off the origin.
    top, left = random.integers(8, size=2).tolist() if random.random() < 0.15 else (0, 0)
    shifted = np.pad(low, ((top, 0), (left, 0), (0, 0)), mode="edge")
    return compress(shifted, quality=quality, subsampling=0 if random.random() < 0.15 else 2)[top:, left:]


DEGRADATIONS: dict[Callable[[Pixels, int, np.random.Generator], Pixels], float] = {
    web_copy: 45,
    scan: 45,
    lossless: 10,
}
"""Those of training, each with its weight in the draw."""


def random_input(pixels: Pixels, scale: int, random: np.random.Generator) -> Pixels:
    weights = np.array(list(DEGRADATIONS.values()))
    return list(DEGRADATIONS)[random.choice(len(weights), p=weights / weights.sum())](pixels, scale, random)
