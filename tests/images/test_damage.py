"""A decoding error is never a picture, however the file is read."""

import os
import struct
import subprocess
import sys

import numpy as np
import pytest
import tifffile

from cldiff.errors import CLDiffError
from cldiff.images import png, reading
from tests.images.inputs import by_gdal, by_pillow, by_vips, distance, grain, psd, samples, wash

PIXELS = grain(128, 128) // 2 + wash(128, 128) // 2
TILED = {"tiled": True, "blockxsize": 64, "blockysize": 64}
WRITERS = {
    **{f"a.{suffix}": by_pillow for suffix in ("jpg", "png", "tif", "webp", "gif", "bmp", "jp2", "j2k", "avif")},
    "progressive.jpg": lambda path, pixels: by_pillow(path, pixels, progressive=True),
    "tiled.jp2": lambda path, pixels: by_pillow(path, pixels, tile_size=(32, 32)),
    "a.psd": lambda path, pixels: psd(path, pixels, packed=True),
    "raw.psd": psd,
    "tiled.tif": lambda path, pixels: by_gdal(path, pixels, **TILED),
    **{
        f"{compression}-{name}.tif": lambda path, pixels, options=layout | {"compress": compression}: by_gdal(
            path, pixels, **options
        )
        for compression in ("lzw", "deflate", "packbits", "jpeg", "zstd")
        for name, layout in (("strips", {}), ("tiles", TILED))
    },
}
UNCOMPRESSED = {"a.tif", "tiled.tif", "a.bmp", "raw.psd"}
"""In these, zeros are black pixels like any other."""


def assert_damaged(path):
    def lazily(path):
        with reading.open_pages(path)[0].pixels(lazy=True) as (source, _):
            with pytest.raises(reading.Damaged):
                source[0:128, 0:128]
            source[0:128, 0:128]

    for read in (reading.verify, reading.read_srgb, lazily):
        with pytest.raises(reading.Damaged, match="cut short or damaged") as fault:
            read(path)
        assert path.name not in str(fault.value)


@pytest.mark.parametrize("name", WRITERS)
def test_files_that_are_cut_short(tmp_path, name, capfd):
    size = (path := WRITERS[name](tmp_path / name, PIXELS)).stat().st_size
    reading.verify(path)
    for length in (size - size // 30, size // 2, 100, 24):
        os.truncate(path, length)
        assert_damaged(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - UNCOMPRESSED))
def test_unfinished_copies_that_end_in_zeros(tmp_path, name):
    data = (path := WRITERS[name](tmp_path / name, PIXELS)).read_bytes()
    path.write_bytes(data[: len(data) // 4].ljust(len(data), b"\0"))
    assert_damaged(path)


@pytest.mark.parametrize("subsampling", [0, 2])
@pytest.mark.parametrize("change", ["lost", "repeated"])
def test_a_jpeg_whose_decoder_loses_its_place(tmp_path, subsampling, change):
    data = (path := by_pillow(tmp_path / "a.jpg", PIXELS, subsampling=subsampling)).read_bytes()
    path.write_bytes(data[:20] + b"junk" + data[20:3000] + data[3200 if change == "lost" else 2800 :])
    assert_damaged(path)


def test_a_merely_odd_jpeg_is_read(tmp_path):
    data, expected = (path := by_pillow(tmp_path / "a.jpg", PIXELS)).read_bytes(), samples(path)
    for odd in (
        data[:20] + b"junk" + data[20:] + bytes(1000),
        data[:11] + b"\2" + data[12:],  # An unknown version of JFIF.
        data[:-2] + bytes(500) + data[-2:],
        data[:-2] + b"pad" + data[-2:],
        data.replace(b"\3\x11\0\x3f\0", b"\3\x11\0\0\0", 1),
    ):
        assert odd != data
        path.write_bytes(odd)
        assert distance(samples(path), expected) == 0


def test_a_tile_that_was_never_written(tmp_path):
    pixels = PIXELS.copy()
    pixels[64:, 64:] = 0
    assert_damaged(by_gdal(tmp_path / "a.tif", pixels, sparse_ok=True, **TILED))


def test_damage_names_its_page(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as tiff:
        for _ in range(3):
            tiff.write(PIXELS, compression="zlib")
    with tifffile.TiffFile(path) as tiff, path.open("r+b") as file:
        file.seek(tiff.pages[1].dataoffsets[0] + 500)
        file.write(bytes(100))
    with pytest.raises(reading.Damaged, match=r"^page 2: the file"):
        reading.verify(path)
    assert distance(samples(path, 2), PIXELS) == 0


SHORT_OF_MEMORY = """
import pathlib, resource, sys, psutil, rasterio
from cldiff.images import reading
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**25,) * 2)
for name in sys.argv[1:]:
    try:
        reading.verify(pathlib.Path(name))
    except reading.FAULTS as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_running_out_of_memory_is_not_called_damage(tmp_path):
    black = np.zeros((4096, 4096, 3), np.uint8)
    paths = [
        by_vips(tmp_path / "a.jpg", black, interlace=True, subsample_mode="off"),
        by_vips(tmp_path / "a.png", black, interlace=True, compression=1),
        by_vips(tmp_path / "a.webp", black, lossless=True, effort=0, Q=0),
        by_gdal(tmp_path / "a.tif", black, compress="zstd", tiled=True, blockxsize=4096, blockysize=4096),
    ]
    lines = subprocess.check_output([sys.executable, "-c", SHORT_OF_MEMORY, *paths], text=True).splitlines()
    assert lines == ["there is too little memory to decode it"] * len(paths)


def test_the_limit_is_a_parameter_and_needs_only_the_header(tmp_path):
    data = (path := by_pillow(tmp_path / "a.png")).read_bytes()
    path.write_bytes(data[:8] + png.chunk(b"IHDR", struct.pack(">2I", 50_000, 50_000) + data[24:29]) + data[33:])
    with pytest.raises(reading.TooLarge, match="50,000 x 50,000 px is over the limit of 2,000,000,000"):
        reading.verify(path)
    assert reading.open_pages(path, 3e9)[0].width == 50_000


@pytest.mark.parametrize(
    "name", ["a.jpg", "a.png", "lzw-tiles.tif", "a.tif", "a.jp2", "a.avif", "a.bmp", "a.psd", "a.gif"]
)
def test_a_garbled_header_gives_a_picture_or_a_reason(tmp_path, name):
    data, random = (path := WRITERS[name](tmp_path / name, PIXELS[:16, :16])).read_bytes(), np.random.default_rng(0)
    outcomes = set()
    for _ in range(40):
        garbled = bytearray(data)
        garbled[random.integers(min(len(data), 260))] = random.choice([0, 1, 255, random.integers(256)])
        path.write_bytes(garbled)
        try:
            outcomes.add(reading.read_srgb(path, 10**6).shape[2])
        except CLDiffError:
            outcomes.add("refused")
    assert outcomes <= {3, "refused"}
    assert "refused" in outcomes
