"""A static IIIF site: tiles by Image API 3 at level 0, a Presentation 3 manifest, and a deep-zoom page."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pyvips

from cldiff.files import atomic, read_json, write_json
from cldiff.images import colour, whole, xmp
from cldiff.images.canvas import pull
from cldiff.images.writing import QUALITY
from cldiff.upscale.pages import rendering

METADATA = "metadata.xmp"
LOCAL = "http://localhost:8000"
NO_ADDRESS = (
    f"its index.html works on any host, but its manifest and info.json name {LOCAL}; "
    "for other viewers to open it, run this again with --iiif-url, which only rewrites the address"
)
TILE = 512
MAX = "full/max/0/default.jpg"
MAX_PIXELS, MAX_SIDE = 25_000_000, 16_384
"""Of `full/max`, which a browser must be able to show. A larger result states this limit, and has its tiles."""
PREVIEW_SIDE = 2048
HANDSCROLL = 2.5
"""Times as wide as it is high."""
OPENSEADRAGON = {
    "address": "https://cdn.jsdelivr.net/npm/openseadragon@6.1.1/build/openseadragon/openseadragon.min.js",
    "integrity": "sha384-KKly+4vqqBHitr2XfNKWa3+0asIVpzYs2HijkM/zz0X6rgnyLuQEVERX9HqkM5/P",
}
DUBLIN_CORE = "http://purl.org/dc/elements/1.1/"

Json = dict[str, Any]


def write(
    image: pyvips.Image,
    folder: Path,
    packet: bytes,
    record: Mapping[str, str],
    *,
    address: str,
    quality: int | None,
    report: Callable[[float], None],
) -> None:
    """`address` is where `folder` will be published, and `packet` is the result's XMP."""
    image, quality = _marked(colour.on_white(image), record), quality or QUALITY
    info = _info(image.width, image.height)
    with atomic(folder) as site:
        site.mkdir()

        def save_tiles(pixels: pyvips.Image) -> None:
            pixels.dzsave(
                bytes(site / "tiles"), layout="iiif3", tile_size=TILE, suffix=f".jpg[Q={quality}]", keep="xmp"
            )
            for path in list((site / "tiles").iterdir()):
                path.rename(site / path.name)
            (site / "tiles").rmdir()
            (site / "vips-properties.xml").unlink(missing_ok=True)

        def save_sizes(pixels: pyvips.Image) -> None:
            for size in reversed(info["sizes"]):
                pixels = rendering.resized(pixels, size["width"], size["height"]).copy_memory()
                (site / _sized(size)).parent.mkdir(parents=True, exist_ok=True)
                (site / _sized(size)).write_bytes(pixels.jpegsave_buffer(Q=quality, keep="xmp"))

        pull(image, save_tiles, lambda share: report(0.7 * share))
        pull(image, save_sizes, lambda share: report(0.7 + 0.3 * share))
        shutil.copytree((site / _sized(info["sizes"][-1])).parent, (site / MAX).parent, dirs_exist_ok=True)
        (site / METADATA).write_bytes(xmp.without_location(packet))
        write_json(site / "info.json", info)
        publish(site, address, record)


def is_whole(folder: Path) -> bool:
    """Whether every picture is there to its end, as it may not be after a copy that was interrupted."""
    with suppress(OSError, ValueError, KeyError):
        info = read_json(folder / "info.json")
        pictures = [MAX, *map(_sized, info["sizes"]), *_tiles(info)]
        pages = (folder / name for name in ("manifest.json", "index.html"))
        return all(path.stat().st_size for path in pages) and all(whole.is_whole(folder / name) for name in pictures)
    return False


def publish(folder: Path, address: str, record: Mapping[str, str]) -> None:
    """Write the three files that name the site's address."""
    info, described = read_json(folder / "info.json") | {"id": address}, _described((folder / METADATA).read_bytes())
    title = described["title"] or record["Source"]
    credit = " · ".join(filter(None, (described["creator"], described["rights"])))
    handscroll, preview = info["width"] >= HANDSCROLL * info["height"], _sized(_largest(info, PREVIEW_SIDE))
    values = {"title": title, "credit": credit, "handscroll": handscroll, "preview": preview}
    page = rendering.render("site.html", info=info, record=record, library=OPENSEADRAGON, **values)
    write_json(folder / "info.json", info)
    write_json(folder / "manifest.json", _manifest(info, title, credit, record))
    with atomic(folder / "index.html") as partial:
        partial.write_text(f"<!doctype html>\n{page}", encoding="utf-8")


def _marked(image: pyvips.Image, record: Mapping[str, str]) -> pyvips.Image:
    """With a short record as its only XMP, so that no tile or download is taken for an original."""
    short = {key: record[key] for key in ("RecordFormat", "Texture", "Invented")}
    image, packet = image.copy(), xmp.renew(b"", short, generative=short["Invented"] == "texture")
    image.set_type(pyvips.GValue.blob_type, "xmp-data", packet)
    return image


def _info(width: int, height: int) -> Json:
    factors = [2**level for level in range(((max(width, height) - 1) // TILE).bit_length() + 1)]
    levels = [(-(-width // factor), -(-height // factor)) for factor in reversed(factors)]
    sizes = [(w, h) for w, h in levels if w * h <= MAX_PIXELS and max(w, h) <= MAX_SIDE]
    return {
        "@context": "http://iiif.io/api/image/3/context.json",
        "id": "",
        "type": "ImageService3",
        "protocol": "http://iiif.io/api/image",
        "profile": "level0",
        "width": width,
        "height": height,
        **({"maxWidth": max(sizes[-1])} if sizes != levels else {}),  # It bounds the height too.
        "sizes": [{"width": w, "height": h} for w, h in sizes],
        "tiles": [{"width": TILE, "scaleFactors": factors}],
    }


def _manifest(info: Json, title: str, credit: str, record: Mapping[str, str]) -> Json:
    address, service = info["id"], {key: info[key] for key in ("id", "type", "profile", "width", "height", "sizes")}
    canvas, label = f"{address}/canvas", {"none": [title]}

    def phrase(key: str, after: str = "") -> Json:
        phrases = zip(rendering.LANGUAGES, rendering.words()[key], strict=True)
        return {language: [text, after] if after else [text] for language, text in phrases}

    def picture(size: Json) -> Json:
        return {"id": f"{address}/{_sized(size)}", "type": "Image", "format": "image/jpeg", **size}

    body = picture(info["sizes"][-1]) | {"id": f"{address}/{MAX}", "service": [service]}
    painting = {"id": f"{canvas}/image", "type": "Annotation", "motivation": "painting", "body": body, "target": canvas}
    shown = [key for key in rendering.RECORD_SHOWN if record.get(key)]
    return {
        "@context": "http://iiif.io/api/presentation/3/context.json",
        "id": f"{address}/manifest.json",
        "type": "Manifest",
        "label": label,
        "requiredStatement": {"label": phrase("about"), "value": phrase(f"invented_{record['Invented']}", credit)},
        "metadata": [{"label": phrase(key.lower()), "value": {"none": [record[key]]}} for key in shown],
        "homepage": [{"id": f"{address}/index.html", "type": "Text", "label": label, "format": "text/html"}],
        "thumbnail": [picture(info["sizes"][0])],
        "items": [
            {
                "id": canvas,
                "type": "Canvas",
                "label": label,
                "width": info["width"],
                "height": info["height"],
                "items": [{"id": f"{canvas}/page", "type": "AnnotationPage", "items": [painting]}],
            }
        ],
    }


def _sized(size: Json) -> str:
    return f"full/{size['width']},{size['height']}/0/default.jpg"


def _tiles(info: Json) -> Iterator[str]:
    width, height = info["width"], info["height"]
    for factor in info["tiles"][0]["scaleFactors"][:-1]:  # The last is one tile, which is among the sizes.
        step = TILE * factor
        for x, y in product(range(0, width, step), range(0, height, step)):
            w, h = min(step, width - x), min(step, height - y)
            yield f"{x},{y},{w},{h}/{-(-w // factor)},{-(-h // factor)}/0/default.jpg"


def _largest(info: Json, side: int) -> Json:
    return [size for size in info["sizes"] if max(size.values()) <= side][-1]


def _described(packet: bytes) -> dict[str, str]:
    root = ElementTree.fromstring(packet)
    names = ("title", "creator", "rights")
    return {name: root.findtext(f".//{{{DUBLIN_CORE}}}{name}//{{{xmp.RDF}}}li", "").strip() for name in names}
