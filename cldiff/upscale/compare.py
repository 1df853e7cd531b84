"""A self-contained page with a before-and-after slider."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyvips

from cldiff.files import atomic
from cldiff.images import colour, reading
from cldiff.images.reading import Page, Place

OPENING = b'<!doctype html>\n<meta name="generator" content="cldiff upscale --compare">\n'
OVERVIEW = 2400
DETAIL = (1200, 720)
"""In pixels of the result. A page could not hold all of a scroll, so it shows parts at full size."""


class View(NamedTuple):
    title: str
    before: str
    after: str
    width: int
    height: int


def page_path(result: Path) -> Path:
    return result.with_name(f"{result.name}.html")


def is_page(path: Path, of: Path | None = None) -> bool:
    """Whether this module wrote the file and, given a result, did so since that was made."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(OPENING)) == OPENING and (not of or path.stat().st_mtime >= of.stat().st_mtime)
    return False


def write(source: Place, result: Path, record: Mapping[str, str]) -> None:
    import jinja2

    scale, original = int(record["Scale"]), Page(source)
    with (
        original.pixels(result.parent) as (small, small_profile),
        Page(reading.pages(result)[0]).pixels(result.parent) as (large, large_profile),
        small.image() as before,
        large.image() as after,
    ):
        before = colour.with_profile(before.crop(*original.lead, original.width, original.height), small_profile)
        views = _views(before, colour.with_profile(after, large_profile), scale)
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("compare.html").render(record=record, views=views, original=original, scale=scale)
    with atomic(page_path(result)) as partial:
        partial.write_bytes(OPENING + page.encode())


def _views(before: pyvips.Image, after: pyvips.Image, scale: int) -> list[View]:
    if after.width <= DETAIL[0] and after.height <= 2 * DETAIL[1]:
        return [_view("Whole image", before, after)]
    shrink = min(OVERVIEW / max(after.width, after.height), 1)
    overview = _reduced(after, shrink)
    views = [_view("Whole image", _reduced(before, min(shrink * scale, 1)), overview, lossless=False)]
    width, height = min(DETAIL[0] // scale, before.width), min(DETAIL[1] // scale, before.height)
    count = min(max(before.width // width, before.height // height), 3)
    for i in range(1, count + 1):
        left, top = (before.width - width) * i // (count + 1), (before.height - height) * i // (count + 1)
        part = after.crop(left * scale, top * scale, width * scale, height * scale)
        title = f"Full size, from {left * scale:,}, {top * scale:,}"
        views.append(_view(title, before.crop(left, top, width, height), part))
    return views


def _reduced(image: pyvips.Image, factor: float) -> pyvips.Image:
    across, down = (max(factor, 1 / side) for side in (image.width, image.height))
    return image.resize(across, vscale=down)


def _view(title: str, before: pyvips.Image, after: pyvips.Image, *, lossless: bool = True) -> View:
    def address(image: pyvips.Image) -> str:
        image = colour.to_srgb(image) if image.bands < 3 else colour.to_8_bits(image)
        data = image.webpsave_buffer(lossless=lossless, Q=20 if lossless else 92, effort=1, keep="icc")
        return f"data:image/webp;base64,{base64.b64encode(data).decode()}"

    return View(title, address(before), address(after), after.width, after.height)
