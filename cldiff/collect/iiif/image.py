"""A whole image from a IIIF Image service, version 1, 2 or 3, stitched from parts where the server caps the size."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyvips

from cldiff.collect.client import Client
from cldiff.collect.iiif.rights import refusal, rights_of
from cldiff.collect.iiif.values import listed
from cldiff.collect.pictures import header
from cldiff.collect.records import OverLimit, Unusable
from cldiff.collect.settings import Iiif

MAX_TILES = 10_000
JPEG_SIDE = 65_500
"""No JPEG is longer, though a handscroll may be."""


@dataclass(frozen=True)
class Service:
    version: int
    width: int
    height: int
    capped: bool
    tile: tuple[int, int] | None
    """The largest part that the server gives at full resolution."""
    rights: str

    @property
    def file(self) -> str:
        return "native.jpg" if self.version == 1 else "default.jpg"


def parse_info(info: Any) -> Service:
    about = str([info.get(key) for key in ("@context", "type", "profile")])
    version = (
        3 if "image/3" in about or "ImageService3" in about else 1 if "image-api" in about or "image/1" in about else 2
    )
    width, height = int(info["width"]), int(info["height"])
    caps = {key: one[key] for one in [info, *listed(info.get("profile"))] if isinstance(one, dict) for key in one}
    widest = min(width, JPEG_SIDE, int(caps.get("maxWidth", width)))
    tallest = min(height, JPEG_SIDE, int(caps.get("maxHeight", caps.get("maxWidth", height))))
    if widest * tallest > (area := int(caps.get("maxArea", width * height))):
        tallest = min(tallest, math.isqrt(area))
        widest = min(widest, area // tallest)
    capped = (widest, tallest) != (width, height)
    tiles = [one for one in listed(info.get("tiles")) if 1 in one["scaleFactors"]]
    tile = (int(tiles[0]["width"]), int(tiles[0].get("height", tiles[0]["width"]))) if tiles else None
    if capped and "level0" not in str(info.get("profile")):  # Level 0 serves only the tiles that it lists.
        tile = widest, tallest
    if min(width, height, *(tile or ())) < 1:
        raise ValueError("a size is not positive")
    return Service(version, width, height, capped, tile, rights_of(info))


def download(base: str, source: Iiif, client: Client, scratch: Path) -> Path:
    base = base.removesuffix("/info.json").rstrip("/")
    service = client.json(f"{base}/info.json", parse_info, lasting=True)
    if service.rights and (reason := refusal(service.rights, source)):
        raise Unusable(reason)
    if service.width * service.height > client.settings.max_megapixels * 1e6:
        raise OverLimit(f"{service.width} x {service.height} px is over collect.max_megapixels")
    tile = service.tile
    if not (service.capped and tile):
        try:
            size = "max" if service.version == 3 or service.capped else "full"
            path = client.picture(f"{base}/full/{size}/0/{service.file}")
        except Unusable:
            if not tile:
                raise
        else:
            width = header(path, client.settings).width
            if width > service.width:
                raise Unusable("the server enlarged the image")
            if width == service.width or not tile:
                return path
    return _stitch(base, service, tile, client, scratch)


def _stitch(base: str, service: Service, tile: tuple[int, int], client: Client, scratch: Path) -> Path:
    """Rows go through the disk, so memory holds one row of tiles."""
    lefts, tops = range(0, service.width, tile[0]), range(0, service.height, tile[1])
    if len(lefts) * len(tops) > MAX_TILES:
        raise Unusable(f"it would take more than {MAX_TILES} tiles")
    rows = []
    for y in tops:
        parts = []
        for x in lefts:
            width, height = min(tile[0], service.width - x), min(tile[1], service.height - y)
            size = f"{width},{height if service.version == 3 else ''}"
            path = client.picture(f"{base}/{x},{y},{width},{height}/{size}/0/{service.file}")
            parts.append(pyvips.Image.new_from_buffer(path.read_bytes(), ""))
            if (parts[-1].width, parts[-1].height) != (width, height):
                raise Unusable("the server sent a tile of another size than we asked for")
        row = str(scratch / f"{y}.v")
        pyvips.Image.arrayjoin(parts).vipssave(row)
        rows.append(pyvips.Image.vipsload(row))
    whole = pyvips.Image.arrayjoin(rows, across=1).crop(0, 0, service.width, service.height)
    whole.pngsave(str(scratch / "whole.png"), compression=3, keep="icc")
    return scratch / "whole.png"
