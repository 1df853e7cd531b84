"""PSNR at texture 0 for scales that no model has, against Lanczos: `python benchmarks/scales.py paintings/val`.

Each row is one way to reach the scale, and the one in bold is CLDiff's. At x1 the input is only degraded, and Lanczos
leaves it as it is.
"""

from collections.abc import Iterator
from functools import partial
from math import prod
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from cldiff import Upscaler
from cldiff.dataset.pairs.degrade import INPUTS, add_noise, blur, compress
from cldiff.images import folders, reading
from cldiff.images.pixels import Pixels, luma, psnr

RIVALS: dict[float, list[tuple[int, ...]]] = {1: [(4,)], 1.5: [(4,)], 3: [(2,)], 8: [(4, 2), (2, 4)]}
"""Other passes that reach each scale."""
MORE_RIVALS: dict[float, list[tuple[int, ...]]] = {2.4: [(4,)], 6: [(4, 2)], 16: [(4, 4)]}
BICUBIC, LANCZOS = Image.Resampling.BICUBIC, Image.Resampling.LANCZOS
CROP, LARGEST_INPUT = 480, 160


def centres(folder: Path) -> list[Pixels]:
    """A square from the middle of each painting.

    It is cut off the grid of JPEG blocks. On that grid, compressing a JPEG again can give back the same pixels, and
    the artefacts that are to be removed would count as ground truth.
    """
    squares = []
    for path in folders.walk(folder).images:
        painting = reading.read_srgb(path)
        top, left = ((length - CROP) // 16 * 8 - 3 for length in painting.shape[:2])
        if min(top, left) > 0:
            squares.append(painting[top : top + CROP, left : left + CROP].copy())
    return squares


def resized(pixels: Pixels, length: int, kernel: Image.Resampling) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((length, length), kernel))


def pairs(
    squares: list[Pixels], scale: float, kind: str, largest: int = LARGEST_INPUT
) -> Iterator[tuple[Pixels, Pixels]]:
    """Inputs as in docs/evaluation.md but at any scale, each with its ground truth."""
    length = min(int(CROP / scale), largest)
    for square in squares:
        ground_truth = square[: round(length * scale), : round(length * scale)]
        low = resized(blur(ground_truth, 1.5) if kind == "scan" else ground_truth, length, BICUBIC)
        if kind == "scan":
            low = compress(add_noise(low, 3, np.random.default_rng(0)), quality=85)
        yield compress(low, quality=75) if kind == "jpeg" else low, ground_truth


def through(upscaler: Upscaler, passes: tuple[int, ...], kernel: Image.Resampling, scale: float, low: Pixels) -> Pixels:
    image = low / 255
    for each in passes:
        image = upscaler.at(each)(image, texture=0)
    return resized(np.rint(255 * image).astype(np.uint8), round(len(low) * scale), kernel)


def main(
    paintings: Path,
    model: str | None = None,
    more: Annotated[bool, typer.Option(help="Also x2.4, x6 and x16.")] = False,
) -> None:
    upscaler, squares = Upscaler.load(model, None), centres(paintings)
    print(f"{len(squares)} paintings\n\n| Scale | Way | {' | '.join(INPUTS)} |\n|---|---|---:|---:|---:|")
    for scale, rivals in sorted((RIVALS | MORE_RIVALS if more else RIVALS).items()):
        own = upscaler.at(scale).method.scale
        ways = {
            "Lanczos": partial(through, upscaler, (), LANCZOS, scale),
            f"**x{own}, Lanczos**": partial(upscaler.at(scale), texture=0),
            f"x{own}, bicubic": partial(through, upscaler, (own,), BICUBIC, scale),
        }
        for passes in rivals:
            if set(passes) <= set(upscaler.models.scales):
                name = ", ".join(f"x{each}" for each in passes) + ", Lanczos" * (prod(passes) != scale)
                ways[name] = partial(through, upscaler, passes, LANCZOS, scale)
        for name, way in ways.items():
            means = {
                kind: fmean(psnr(luma(way(low), 4), luma(high, 4)) for low, high in pairs(squares, scale, kind))
                for kind in INPUTS[scale == 1 :]
            }
            cells = (f"{means[kind]:.2f}" if kind in means else "" for kind in INPUTS)
            print(f"| x{scale} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
