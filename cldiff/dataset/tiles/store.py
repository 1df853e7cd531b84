"""The stored form of tiles and pairs: raw arrays for training, PNG files for the held-out works, and an index."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from PIL import Image

from cldiff.errors import CLDiffError
from cldiff.files import read_json

FORMAT = 1
HELD_OUT = ("val", "test")


def read_index(path: Path) -> dict[str, Any]:
    """tiles.json or pairs.json."""
    index = read_json(path)
    if index["format"] != FORMAT:
        raise CLDiffError(f"{path} has dataset format {index['format']}; this CLDiff reads format {FORMAT}")
    return index


def write_array(path: Path, row_shape: tuple[int, ...], chunks: Iterable[NDArray[np.uint8]]) -> int:
    """Stream rows into a .npy file, whose header leaves room for the count to grow. Returns the count."""
    header = {"descr": "|u1", "fortran_order": False}
    rows = 0
    with path.open("wb") as file:
        npy.write_array_header_1_0(file, header | {"shape": (rows, *row_shape)})
        for chunk in chunks:
            file.write(chunk.data)
            rows += len(chunk)
        file.seek(0)
        npy.write_array_header_1_0(file, header | {"shape": (rows, *row_shape)})
    return rows


def read_png(path: Path) -> NDArray[np.uint8]:
    with Image.open(path) as image:
        return np.array(image.convert("RGB"))


def write_png(path: Path, pixels: NDArray[np.uint8]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, compress_level=1)
