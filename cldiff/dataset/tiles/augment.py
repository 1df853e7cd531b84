"""Cut the training works into varied tiles, and the held-out works into the benchmark's centre crops."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from PIL import Image, ImageEnhance

from cldiff.dataset.tiles import store
from cldiff.dataset.tiles.bolden import bolden
from cldiff.dataset.tiles.filter import fault
from cldiff.dataset.tiles.recolour import recolour
from cldiff.dataset.tiles.scan import Scan, open_scan
from cldiff.dataset.tiles.seals import seal_square, stroke_places
from cldiff.dataset.tiles.settings import AugmentSettings
from cldiff.errors import CLDiffError
from cldiff.files import read_jsonl, sha256, write_json
from cldiff.images.pixels import Pixels

SMALLEST_ZOOM = 0.45
LARGEST_TURN = 20
"""Degrees, on top of the flips and quarter turns."""
ATTEMPTS = 3
LEAST_RED = 8
"""Cells of red strokes, below which they are specks and not a seal."""


def cut(
    pixels: Scan, size: int, native: float, random: np.random.Generator, around: np.ndarray | None = None
) -> Image.Image:
    """A crop at a random place, or around an (x, y).

    It is as stored, or reduced and maybe turned, which breaks up the scan's own JPEG blocks.
    """
    lengths = np.array(pixels.shape[1::-1])
    zoom, turn = 1.0, 0.0
    if random.random() >= native:
        zoom = math.exp(random.uniform(math.log(SMALLEST_ZOOM), math.log(0.95)))
        turn = random.uniform(-LARGEST_TURN, LARGEST_TURN) if random.random() < 0.3 else 0.0
    side = int(min(round(size / zoom), *lengths))
    outer = math.ceil(side * (math.cos(math.radians(turn)) + abs(math.sin(math.radians(turn))))) + 4
    if not turn or outer > min(lengths):
        outer, turn = side, 0.0
    corner = random.integers(lengths - outer + 1) if around is None else around - random.integers(side, size=2)
    left, top = map(int, corner.clip(0, lengths - outer))
    crop = Image.fromarray(pixels[top : top + outer, left : left + outer]).rotate(turn, Image.Resampling.BICUBIC)
    inset = (outer - side) // 2
    return crop.crop((inset, inset, inset + side, inset + side)).resize((size, size), Image.Resampling.LANCZOS)


def vary(tile: Image.Image, random: np.random.Generator) -> Image.Image:
    """A flip or quarter turn, and mostly a mild change of tone, cast and saturation."""
    if (way := int(random.integers(8))) < 7:
        tile = tile.transpose(Image.Transpose(way))
    if random.random() < 0.25:
        return tile
    tile = ImageEnhance.Color(tile).enhance(0 if random.random() < 0.03 else random.uniform(0.6, 1.4))
    levels = np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.15) + random.normal(0, 0.05, (3, 1)))
    levels += random.uniform(-0.04, 0.06) * -np.sin(2 * np.pi * levels)
    return tile.point(np.rint(255 * levels).astype(int).ravel().tolist())


def training_tiles(pixels: Scan, settings: AugmentSettings, random: np.random.Generator) -> tuple[Pixels, Counter[str]]:
    """The count grows with the square root of the area, so that a few long scrolls do not swamp the album leaves."""
    wanted = math.ceil(settings.tiles * math.sqrt(math.prod(pixels.shape[:2]) / 1e6))
    tiles = np.empty((wanted, settings.tile, settings.tile, 3), np.uint8)
    kept, dropped = 0, Counter[str]()
    if min(pixels.shape[:2]) < settings.tile:
        return tiles[:0], Counter({"smaller than a tile": wanted})
    red = stroke_places(pixels) if settings.seals else ()
    while kept < wanted and dropped.total() < ATTEMPTS * wanted:
        seal = len(red) >= LEAST_RED and random.random() < settings.seals
        tile = cut(pixels, settings.tile, settings.native, random, red[random.integers(len(red))] if seal else None)
        if reason := fault(np.asarray(tile)):
            dropped[reason] += 1
        else:
            tiles[kept] = np.asarray(vary(tile, random))
            kept += 1
    for i in np.flatnonzero(random.random(kept) < settings.bold):
        tiles[i] = bolden(tiles[i], random)
    for i in np.flatnonzero(random.random(kept) < settings.recoloured):
        tiles[i] = recolour(tiles[i], random)
    return tiles[:kept], dropped


def centre(pixels: Scan, size: int) -> Pixels:
    height, width = (min(size, length // 4 * 4) for length in pixels.shape[:2])
    top, left = (pixels.shape[0] - height) // 2, (pixels.shape[1] - width) // 2
    return pixels[top : top + height, left : left + width]


def _prepare(work: dict[str, Any], path: Path, settings: AugmentSettings, out: Path) -> tuple[dict[str, Any], Pixels]:
    with open_scan(path, out) as pixels:
        return _cut_up(work, pixels, settings, out)


def _cut_up(work: dict[str, Any], pixels: Scan, settings: AugmentSettings, out: Path) -> tuple[dict[str, Any], Pixels]:
    entry = {key: work[key] for key in ("name", "work", "split", "sha256", "seen_by_shipped") if key in work}
    if work["split"] == "train":
        tiles, dropped = training_tiles(
            pixels, settings, np.random.default_rng([settings.seed, int(work["sha256"], 16)])
        )
        digest = hashlib.sha256(tiles.data).hexdigest()
    else:
        tiles, dropped = np.empty(0, np.uint8), Counter()
        crop = out / work["split"] / f"{work['name']}.png"
        store.write_png(crop, centre(pixels, settings.held_out))
        if (seal := seal_square(pixels)) is not None:
            store.write_png(out / "seals" / work["split"] / crop.name, seal)
        digest = sha256(crop)
    return entry | {"tiles": len(tiles), "dropped": dict(dropped), "digest": digest}, tiles


def augment(settings: AugmentSettings, works: Path, out: Path) -> None:
    """`works` is the folder that holds works.jsonl."""
    out.mkdir(parents=True, exist_ok=True)
    rows = read_jsonl(works / "works.jsonl")
    images: list[dict[str, Any]] = []
    examples: list[Pixels] = []

    def chunks() -> Iterator[Pixels]:
        jobs = (delayed(_prepare)(w, Path(w["path"]).resolve(), settings, out.resolve()) for w in rows)
        for entry, tiles in Parallel(n_jobs=-1, return_as="generator", batch_size=1)(jobs):
            images.append(entry)
            if len(tiles):
                if len(examples) < 3:
                    examples.append(np.hstack(list(tiles[np.arange(6) % len(tiles)])))
                yield tiles

    if not store.write_array(out / "train.npy", (settings.tile, settings.tile, 3), chunks()):
        dropped = sum((Counter(image["dropped"]) for image in images), Counter[str]())
        raise CLDiffError(f"the training works gave no usable tile of {settings.tile} px; dropped: {dict(dropped)}")
    store.write_png(out / "examples.png", np.vstack(examples))
    version = hashlib.sha256("".join(image["split"] + image["digest"] for image in images).encode()).hexdigest()[:16]
    write_json(out / "tiles.json", {"format": store.FORMAT, "version": version, "images": images})
