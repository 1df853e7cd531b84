"""Parts, reductions and sRGB of a page."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from cldiff.images import colour, decoded, reading
from tests.images.inputs import by_gdal, by_pillow, distance, grain, wash


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for name, value in {"BAND_BYTES": 1000, "BATCH_BYTES": 2000, "MIN_TILE": 16}.items():
        monkeypatch.setattr(decoded, name, value)


def turned(path, pixels, orientation):
    if path.suffix == ".tif":
        tifffile.imwrite(path, pixels, tile=(16, 16), extratags=[(274, "H", 1, orientation)])
        image = Image.fromarray(pixels)
        image.getexif()[274] = orientation
        return np.asarray(ImageOps.exif_transpose(image))
    exif = Image.Exif()
    exif[274] = orientation
    with Image.open(by_pillow(path, pixels, exif=exif)) as image:
        return np.asarray(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_parts_in_any_order_and_from_any_thread_are_those_of_the_whole(tmp_path, name, orientation):
    upright = turned(tmp_path / name, grain(), orientation)
    (page,), random = reading.open_pages(tmp_path / name), np.random.default_rng(0)
    whole = np.pad(upright, ((page.lead[1], 0), (page.lead[0], 0), (0, 0)), "edge")
    parts = [
        tuple(slice(*sorted(random.choice(side + 1, 2, False).tolist())) for side in whole.shape[:2]) for _ in range(20)
    ]
    parts += [(slice(0, 1), slice(0, 2)), (slice(1, 9), slice(1, 9))]
    with page.pixels(lazy=True) as (source, _), ThreadPoolExecutor(4) as pool:
        for part, samples in zip(parts, pool.map(source.__getitem__, parts), strict=True):
            assert distance(samples, whole[part]) == 0
        with source.image() as image:
            assert distance(image.numpy(), whole) == 0
    with page.srgb() as image:
        assert distance(image.numpy(), upright) == 0


def test_a_part_needs_only_its_own_tiles(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", pixels := grain(), tile=(16, 16), compression="zlib")
    with tifffile.TiffFile(path) as tiff, path.open("r+b") as file:
        file.seek(tiff.pages[0].dataoffsets[0])
        file.write(bytes(20))
    with reading.open_pages(path)[0].pixels(lazy=True) as (source, _):
        assert distance(source[10:40, 20:70], pixels[10:40, 20:70]) == 0
        with pytest.raises(reading.Damaged):
            source[10:40, 10:70]


def test_a_part_of_a_jpeg_2000_that_is_one_tile(tmp_path):
    pixels = np.tile(wash(2100, 8), (1, 2, 1))
    with reading.open_pages(by_pillow(tmp_path / "a.jp2", pixels))[0].pixels(lazy=True) as (source, _):
        for top in (2050, 3, 1000):
            assert distance(source[top : top + 50, 2:12], pixels[top : top + 50, 2:12]) == 0


@pytest.mark.parametrize("size", [(1, 1), (27, 19), (100, 70), (333, 469)])
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.jp2"])
def test_a_thumbnail_has_the_size_asked_for_and_the_colours_of_the_page(tmp_path, name, size):
    if name == "a.jp2":
        path = by_gdal(tmp_path / name, wash(469, 333))
    else:
        exif = Image.Exif()
        exif[274] = 6
        path = by_pillow(tmp_path / name, wash(333, 469), exif=exif, icc_profile=colour.builtin_profile("p3"))
    expected = Image.fromarray(reading.read_srgb(path)).resize(size, Image.Resampling.LANCZOS)
    assert distance(reading.open_pages(path)[0].thumbnail(*size), expected) <= 4


@pytest.mark.parametrize("mode", ["L", "LA", "P", "1"])
def test_grey_and_palette_images_have_three_channels(tmp_path, mode):
    (image := Image.fromarray(wash()).convert(mode)).save(tmp_path / "a.png")
    assert distance(reading.read_srgb(tmp_path / "a.png"), image.convert("RGB")) == 0


@pytest.mark.parametrize("profile", [None, "p3"])
def test_transparency_is_laid_on_white(tmp_path, profile):
    Image.new("RGBA", (4, 4)).save(tmp_path / "a.png", icc_profile=profile and colour.builtin_profile(profile))
    assert reading.read_srgb(tmp_path / "a.png").min() == 255


def test_a_broken_profile_is_read_as_srgb(tmp_path):
    p3 = colour.builtin_profile("p3")
    for broken in (b"not a profile" * 20, p3[:128] + bytes(len(p3) - 128)):
        path = by_pillow(tmp_path / "a.tif", icc_profile=broken)
        assert distance(reading.read_srgb(path), wash()) <= 1


def test_reading_needs_neither_torch_nor_a_unix_module(tmp_path):
    paths = [str(by_pillow(tmp_path / name)) for name in ("a.jpg", "a.tif")]
    script = f"""
import sys, pathlib
sys.modules.update(dict.fromkeys(["torch", "fcntl", "resource", "termios"]))
from cldiff.images import folders, reading, whole, writing
print([reading.read_srgb(pathlib.Path(path)).shape for path in {paths}])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).count("(48, 80, 3)") == 2
