"""Time and peak memory of reading a large scan in each format, and the cost of writing a result."""

import argparse
import resource
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyvips

from cldiff.images import reading, xmp
from cldiff.images.metadata import Metadata
from cldiff.images.writing import SUFFIXES, Encoding

INPUTS: dict[str, dict[str, object]] = {
    "baseline.jpg": {"Q": 90},
    "plain.png": {"compression": 1, "filter": "up"},
    "raw.tif": {},
    "deflate.tif": {"compression": "deflate", "level": 1},
    "pyramid.tif": {
        "compression": "jpeg",
        "Q": 85,
        "tile": True,
        "pyramid": True,
        "tile_width": 256,
        "tile_height": 256,
    },
    "tiles.jp2": {"quality": 5},
    "one-tile.jp2": {"quality": 5, "blockxsize": 2**16, "blockysize": 2**16},
}


def make(painting: Path, path: Path, width: int, height: int) -> None:
    scan = pyvips.Image.new_from_array(reading.read_srgb(painting), interpretation="srgb")
    scan = scan.embed(0, 0, width, height, extend="mirror")
    if path.suffix != ".jp2":
        scan.write_to_file(path, **INPUTS[path.name])
        return
    import rasterio.shutil

    scan.write_to_file(plain := path.with_suffix(".tif"), tile=True)
    with warnings.catch_warnings(action="ignore"), rasterio.Env(GDAL_PAM_ENABLED="NO"):
        rasterio.shutil.copy(plain, path, driver="JP2OpenJPEG", **INPUTS[path.name])
    plain.unlink()


def region(page: reading.Page) -> None:
    with page.pixels(lazy=True) as (source, _):
        source[page.height // 2 : page.height // 2 + 512, page.width // 2 : page.width // 2 + 512]


def thumbnail(page: reading.Page) -> None:
    page.thumbnail(1024, 1024 * page.height // page.width)


def crops(page: reading.Page) -> None:
    """As the dataset's stages read it."""
    with page.srgb() as image:
        for x, y in np.random.default_rng(0).integers((page.width - 512, page.height - 512), size=(200, 2)).tolist():
            image.crop(x, y, 512, 512).numpy()


def measure(task: Callable[[reading.Page], None], path: Path) -> str:
    start = time.process_time()
    task(reading.open_pages(path)[0])
    return f"{time.process_time() - start:.1f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB"


def writing(painting: Path, folder: Path) -> None:
    from cldiff import Upscaler

    pixels = Upscaler.load()(reading.read_srgb(painting)[:768, :768], texture=0)
    image = pyvips.Image.new_from_array(pixels, interpretation="srgb")
    print("| Format | CPU ms a megapixel | Share of the raw size |\n|---|---:|---:|")
    for format in ("png", "tiff", "pyramid", "webp", "jpeg"):
        start, path = time.process_time(), folder / f"result{SUFFIXES[format][0]}"
        Encoding(format).save(image, Metadata(), xmp.renew(b"", {}), path)
        cost = 3e9 * (time.process_time() - start) / pixels.size
        print(f"| {format} | {cost:.0f} | {path.stat().st_size / pixels.size:.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("painting", type=Path, help="is mirrored to fill the scan")
    parser.add_argument("--size", default="31000x16000")
    parser.add_argument("--inputs", nargs="*", default=list(INPUTS), choices=INPUTS)
    parser.add_argument("--writing", action="store_true", help="measure writing, and not reading")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        if arguments.writing:
            writing(arguments.painting, Path(folder))
            return
        print("CPU time and peak memory\n| Input | Region | Thumbnail | All, and 200 crops |\n|---|---:|---:|---:|")
        for name in arguments.inputs:
            path, (width, height) = Path(folder, name), map(int, arguments.size.split("x"))
            fresh.submit(make, arguments.painting, path, width, height).result()
            cells = [fresh.submit(measure, task, path).result() for task in (region, thumbnail, crops)]
            print(f"| {name}, {path.stat().st_size // 10**6} MB | {' | '.join(cells)} |", flush=True)
            path.unlink()


if __name__ == "__main__":
    main()
