"""Crop JPEG scans so that together they fit a size, for a GPU host that takes little data. It needs `jpegtran`.

The crops are lossless: compressing again would teach a model to draw the compressor's texture.
"""

import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import typer
from PIL import Image
from scipy.ndimage import uniform_filter
from scipy.optimize import brentq

from cldiff.dataset.tiles.seals import red_ink

BLOCK = 16
LEAST_SIDE = 272
GROWTH = 0.75
"""A scan's share grows as this power of its area, so that neither scrolls nor thumbnails take it all."""


def richest_window(path: Path, share: float) -> str:
    """The window with that share of the area that holds the most fine detail and red strokes."""
    with Image.open(path) as image:
        pixels = np.asarray(image.convert("RGB"))
    rows, columns = (length // BLOCK for length in pixels.shape[:2])
    pixels = pixels[: rows * BLOCK, : columns * BLOCK]
    green = pixels[..., 1].astype(np.float32)
    detail, red = (
        plane.reshape(rows, BLOCK, columns, BLOCK).mean((1, 3))
        for plane in (np.abs(green - uniform_filter(green, 3)), red_ink(pixels))
    )
    area, least = share * rows * columns, LEAST_SIDE // BLOCK
    height = min(max(round(math.sqrt(area)), round(area / columns), least), rows)
    width = min(max(round(area / height), least), columns)
    worth = np.pad((np.sqrt(detail) + 8 * red * (1 - red)).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    sums = worth[height:, width:] - worth[:-height, width:] - worth[height:, :-width] + worth[:-height, :-width]
    top, left = np.unravel_index(sums.argmax(), sums.shape)
    return f"{width * BLOCK}x{height * BLOCK}+{left * BLOCK}+{top * BLOCK}"


def jpegtran(path: Path, *options: str) -> bytes:
    command = ["jpegtran", "-copy", "icc", "-progressive", *options, str(path.resolve())]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def main(scans: list[Path], out: Path = typer.Option(), megabytes: float = typer.Option()) -> None:  # noqa: B008
    """Files that are not JPEG are copied whole. Detail compresses badly, so ask for a seventh less than must fit."""
    out.mkdir(parents=True)
    room, sizes, claims = megabytes * 1e6, {}, {}
    for path in scans:
        with Image.open(path) as image:
            if image.format == "JPEG":
                sizes[path], claims[path] = len(jpegtran(path)), (image.width * image.height) ** GROWTH
            else:
                room -= Path(shutil.copyfile(path, out / path.name)).stat().st_size
    room = min(room, sum(sizes.values()))
    rate = brentq(lambda rate: sum(min(sizes[path], rate * claims[path]) for path in sizes) - room, 0, 1e6)
    for path, size in sizes.items():
        (out / path.name).write_bytes(jpegtran(path, "-crop", richest_window(path, min(rate * claims[path] / size, 1))))
    print(f"{out} holds {sum(path.stat().st_size for path in out.iterdir()) / 1e6:.1f} MB")


if __name__ == "__main__":
    typer.run(main)
