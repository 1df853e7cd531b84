"""One file to send to a colleague: the original and the result under a divider, to pan and zoom."""

import base64
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
import pyvips

from cldiff.files import atomic
from cldiff.upscale.pages import rendering

OPENING = b'<!doctype html>\n<meta name="generator" content="cldiff upscale --compare">\n'
LOSSLESS_PIXELS = 2_000_000
WHOLE_PIXELS = 12_000_000
"""A larger result would not go by e-mail, so its page has a reduced copy, and some parts at full size."""
REDUCED_PIXELS = 4_000_000
LONGEST = 16_000
"""Within WebP's limit."""
PARTS, PART_SIZE = 6, (1600, 1000)
QUALITY = 92

Rectangle = tuple[int, int, int, int]
"""Left, top, width and height."""


def page_path(result: Path) -> Path:
    return result.with_name(f"{result.name}.html")


def is_page(path: Path, of: Path | None = None) -> bool:
    """Whether this module wrote the file and, given a result, did so since that was made."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(OPENING)) == OPENING and (not of or path.stat().st_mtime >= of.stat().st_mtime)
    return False


def write(
    result: Path,
    before: pyvips.Image,
    after: pyvips.Image,
    faithful: Callable[[int, int, int, int], pyvips.Image] | None,
    record: Mapping[str, str],
) -> None:
    """`faithful` gives a rectangle of `after` as it would be at texture 0."""
    before, after = rendering.displayable(before), rendering.displayable(after)
    across, down = after.width / before.width, after.height / before.height
    pixels, longest = after.width * after.height, max(after.width, after.height)
    whole, lossy = pixels <= WHOLE_PIXELS and longest <= LONGEST, pixels > LOSSLESS_PIXELS
    overview = before if whole else rendering.reduced(before, LONGEST, REDUCED_PIXELS).copy_memory()

    def part(left: int, top: int, width: int, height: int) -> dict[str, Any]:
        x, y = round(left * across), round(top * down)
        enlarged = (x, y, round((left + width) * across) - x, round((top + height) * down) - y)
        return {
            "box": (left, top, left + width, top + height),
            "original": not whole and _embedded(before.crop(left, top, width, height), lossy=False),
            "result": _embedded(after.crop(*enlarged), lossy=lossy),
            "faithful": faithful and _embedded(rendering.displayable(faithful(*enlarged)), lossy=lossy),
        }

    rectangles = [(0, 0, before.width, before.height)] if whole else _most_detailed(before, overview, across)
    sizes = {"width": before.width, "height": before.height, "result_width": after.width, "result_height": after.height}
    data = {
        "sizes": sizes,
        "original": _embedded(overview, lossy=overview.width * overview.height > LOSSLESS_PIXELS),
        "reduced": not whole and _embedded(rendering.reduced(after, LONGEST, REDUCED_PIXELS), lossy=True),
        "parts": [part(*rectangle) for rectangle in rectangles],
    }
    page = rendering.render("compare.html", record=record, data=data, lossy=lossy)
    with atomic(page_path(result)) as partial:
        partial.write_bytes(OPENING + page.encode())


def _most_detailed(image: pyvips.Image, overview: pyvips.Image, scale: float) -> Iterator[Rectangle]:
    """Cut the longer side into stretches, and take from each the part with most edges, from the right or the top."""
    size = np.array([image.width, image.height])
    part = np.minimum(np.array(PART_SIZE) // scale, size).astype(int)
    axis, edges = int(np.argmax(size / part)), np.atleast_2d(overview[1].sobel().numpy())

    def detail(corner: tuple[int, int]) -> float:
        (left, top), (right, bottom) = np.array([corner, corner + part]) * (overview.width, overview.height) // size
        return float(edges[top : bottom + 1, left : right + 1].mean())

    stretches = list(pairwise(np.linspace(0, size[axis], min(PARTS, size[axis] // part[axis]) + 1, dtype=int)))
    for start, stop in stretches[:: 1 if axis else -1]:
        first, last = np.zeros(2, int), size - part
        first[axis], last[axis] = start, stop - part[axis]
        left, top = max(product(*np.linspace(first, last, 9, dtype=int).T.tolist()), key=detail)
        yield left, top, int(part[0]), int(part[1])


def _embedded(image: pyvips.Image, *, lossy: bool) -> str:
    """Of its metadata, only the profile goes with it."""
    if lossy:
        kind, data = "jpeg", image.jpegsave_buffer(Q=QUALITY, optimize_coding=True, keep="icc")
    else:
        kind, data = "webp", image.webpsave_buffer(lossless=True, Q=20, effort=1, keep="icc")
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
