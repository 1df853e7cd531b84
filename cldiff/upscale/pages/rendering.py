"""Pages in two languages, each with its styles and scripts inside it, and pixels as a browser takes them."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pyvips
from markupsafe import Markup
from xstatic.pkg import leaflet

from cldiff.images import colour
from cldiff.images.pixels import Samples

PARTS = Path(__file__).with_name("parts")
LANGUAGES = ("en", "zh-Hans")
RECORD_SHOWN = ("Model", "Scale", "Texture", "Seed", "Region")


@cache
def words(folder: Path = PARTS) -> dict[str, list[str]]:
    """Each phrase, in the order of `LANGUAGES`."""
    return tomllib.loads((folder / "words.toml").read_text(encoding="utf-8"))


def render(template: str, folder: Path = PARTS, **values: Any) -> str:
    """`folder` adds templates and words to the shared ones."""
    loader, phrases = jinja2.FileSystemLoader([folder, PARTS, leaflet.BASE_DIR]), words() | words(folder)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.globals.update(
        languages=LANGUAGES,
        record_shown=RECORD_SHOWN,
        words=phrases,
        inline=lambda name: Markup(loader.get_source(templates, name)[0]),
        say=lambda key: Markup('<span data-say="{}">{}</span>').format(key, phrases[key][0]),
        label=lambda key: Markup('data-label="{0}" aria-label="{1}" title="{1}"').format(key, phrases[key][0]),
    )
    return templates.get_template(template).render(values)


def as_image(samples: Samples) -> pyvips.Image:
    spaces = ("grey16", "rgb16") if samples.dtype.name == "uint16" else ("b-w", "srgb")
    return pyvips.Image.new_from_array(samples, interpretation=spaces[samples.shape[2] > 2])


def displayable(image: pyvips.Image) -> pyvips.Image:
    """Opaque 8-bit RGB. It keeps its profile, so that a wide gamut shows on a screen that has one."""
    image = colour.to_srgb(image) if image.bands < 3 else colour.to_8_bits(image)
    return image.flatten(background=255) if image.hasalpha() else image


def resized(image: pyvips.Image, width: int, height: int) -> pyvips.Image:
    return image.resize(width / image.width, vscale=height / image.height)


def reduced(image: pyvips.Image, longest: int, pixels: int) -> pyvips.Image:
    """Within a longest side and a number of pixels."""
    factor = min(longest / max(image.width, image.height), (pixels / (image.width * image.height)) ** 0.5, 1)
    return resized(image, max(round(image.width * factor), 1), max(round(image.height * factor), 1))
