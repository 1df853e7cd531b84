"""The comparison sheet: the same few crops for every method, at 1:1."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import uniform_filter

from cldiff.images.pixels import Pixels, luma

CROP = 160
HEADER = 18
GAP = 4


def busiest(ground_truth: Pixels, size: int = CROP) -> tuple[slice, slice]:
    """The square with the most brushwork. It depends on the ground truth alone, so it favours no method."""
    plane = luma(ground_truth)
    size = min(size, *plane.shape)
    strokes = np.abs(uniform_filter(plane, 3) - uniform_filter(plane, 9))
    sums = np.lib.stride_tricks.sliding_window_view(strokes, (size, size))[::16, ::16].sum(axis=(2, 3))
    top, left = (16 * int(index) for index in np.unravel_index(sums.argmax(), sums.shape))
    return slice(top, top + size), slice(left, left + size)


def blocky(low: Pixels, scale: int) -> Pixels:
    return low.repeat(scale, axis=0).repeat(scale, axis=1)


def _corner(row: int, column: int) -> tuple[int, int]:
    return column * (CROP + GAP), HEADER + row * (CROP + GAP)


def write_sheet(path: Path, columns: Mapping[str, Sequence[Pixels]]) -> None:
    right, bottom = _corner(max(map(len, columns.values())), len(columns))
    sheet = Image.new("RGB", (right - GAP, bottom - GAP), "white")
    for column, (title, crops) in enumerate(columns.items()):
        ImageDraw.Draw(sheet).text((_corner(0, column)[0] + 2, 3), title, fill="black")
        for row, crop in enumerate(crops):
            sheet.paste(Image.fromarray(crop), _corner(row, column))
    sheet.save(path)


def cell(sheet: Pixels, row: int, column: int, size: int) -> Pixels:
    left, top = _corner(row, column)
    return sheet[top : top + size, left : left + size]
