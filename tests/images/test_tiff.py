import os

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageOps

from cldiff.errors import CLDiffError
from cldiff.images import reading
from tests.images.inputs import by_gdal, by_pillow, by_vips, distance, grain, samples, wash

TILED = {"tiled": True, "blockxsize": 32, "blockysize": 16}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("layout", [{"blockysize": 7}, TILED, TILED | {"interleave": "band"}, {"endianness": "big"}])
@pytest.mark.parametrize("compression", ["none", "lzw", "deflate", "packbits", "zstd", "lzma", "lerc"])
def test_compressions_and_layouts(path, compression, layout):
    pixels = grain(dtype="uint16")
    assert distance(samples(by_gdal(path, pixels, compress=compression, photometric="rgb", **layout)), pixels) == 0


@pytest.mark.parametrize(
    "options", [{"compress": "webp"}, {"compress": "jpeg"}, {"compress": "jpeg", "photometric": "ycbcr"}]
)
def test_webp_and_jpeg_compression(path, options):
    assert (
        distance(samples(by_gdal(path, wash(), jpeg_quality=95, webp_lossless=True, **TILED, **options)), wash()) <= 6
    )


@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_one_strip_for_the_whole_picture(path, monkeypatch, compression, dtype, planes):
    monkeypatch.setattr("cldiff.images.decoded.BAND_BYTES", 5000)
    pixels = grain(2100, 5, dtype=dtype)
    stored = pixels if planes == "contig" else pixels.transpose(2, 0, 1)
    tifffile.imwrite(path, stored, photometric="rgb", planarconfig=planes, compression=compression, rowsperstrip=2100)
    with reading.open_pages(path)[0].pixels(lazy=True) as (source, _):
        for top in (1500, 0, 2000):
            assert distance(source[top : top + 100, 1:4], pixels[top : top + 100, 1:4]) == 0


@pytest.mark.parametrize("bits", [1, 2, 4, 10, 12, 14])
def test_any_depth_spans_the_whole_range(path, bits):
    pixels = grain(bands=1, dtype="uint8" if bits < 8 else "uint16", bits=bits)
    white = np.iinfo(pixels.dtype).max
    assert distance(samples(by_gdal(path, pixels, nbits=bits)), pixels * (white / (2**bits - 1))) <= 0.5
    inverse = samples(by_gdal(path, pixels, nbits=bits, photometric="miniswhite"))
    assert distance(inverse, white - pixels * (white / (2**bits - 1))) <= 0.5


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats(path, dtype):
    tifffile.imwrite(path, pixels := grain(dtype=dtype), photometric="rgb")
    assert distance(samples(path), pixels) < 1e-7
    assert distance(reading.read_srgb(path), 255 * pixels.astype(float)) <= 0.51
    tifffile.imwrite(path, 255 * pixels, photometric="rgb")
    with pytest.raises(CLDiffError, match=r"must lie in 0\.\.1"):
        reading.verify(path)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("compression", ["tiff_lzw", "jpeg"])
def test_ycbcr_is_converted_and_turned(path, compression, orientation):
    image = Image.fromarray(wash())
    image.convert("YCbCr").save(path, compression=compression, tiffinfo={274: orientation}, strip_size=4000)
    image.getexif()[274] = orientation
    assert distance(samples(path), ImageOps.exif_transpose(image)) <= 6


def test_extra_channels_mean_what_the_file_says(path):
    pixels = grain(bands=5)
    tifffile.imwrite(path, pixels[..., :4], photometric="rgb", extrasamples=["unspecified"])
    assert distance(samples(path), pixels[..., :3]) == 0
    assert "channels" in reading.open_pages(path)[0].remarks[0]
    tifffile.imwrite(path, pixels, photometric="rgb", extrasamples=["unspecified", "unassalpha"])
    assert distance(samples(path), pixels[..., [0, 1, 2, 4]]) == 0
    tifffile.imwrite(path, np.array([[[100, 50, 0, 128], [0, 0, 0, 0]]], "uint8"), extrasamples=["assocalpha"])
    assert samples(path).tolist() == [[[199, 100, 0, 128], [0, 0, 0, 0]]]


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_cmyk_of_any_depth(path, dtype):
    inks = (
        np.asarray(Image.fromarray(wash()).convert("CMYK")) * {"uint8": 1.0, "uint16": 257.0, "float32": 1 / 255}[dtype]
    )
    tifffile.imwrite(path, inks.astype(dtype), photometric="separated")
    assert distance(reading.read_srgb(path), wash()) <= 1


@pytest.mark.parametrize("form", ["labq", "labs", "lab"])
def test_lab_of_any_depth(path, form):
    lab = pyvips.Image.new_from_array(wash(), interpretation="srgb").icc_import(input_profile="srgb")
    lab.colourspace(form).tiffsave(path, keep="none")
    assert distance(reading.read_srgb(path), wash()) <= (3 if form == "labq" else 1)


@pytest.mark.parametrize("marks", [{"subfiletype": 1}, {"subfiletype": 2}, {}])
def test_a_pyramid_is_one_picture_whose_levels_give_the_thumbnail(path, marks):
    with tifffile.TiffWriter(path) as tiff:
        for level, side in enumerate([131, 65, 33]):
            tiff.write(np.full((side, side, 3), level, "uint8"), tile=(16, 16), **(marks if level else {}))
    (page,) = reading.open_pages(path)
    assert [page.thumbnail(side, side).max() for side in (100, 30, 10)] == [0, 1, 2]


def test_levels_may_be_sub_directories(path):
    by_vips(path, wash(300, 500), pyramid=True, subifd=True, tile=True, tile_width=32, tile_height=32)
    (page,) = reading.open_pages(path)
    assert distance(page.thumbnail(50, 30), wash(30, 50)) <= 4


def test_a_page_that_happens_to_be_half_the_size_is_a_page(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(grain(40, 60))
        tiff.write(second := grain(20, 30))
    assert distance(samples(path, 1), second) == 0


@pytest.mark.parametrize(
    ("pixels", "options", "reason"),
    [
        (grain(dtype="int16"), {"photometric": "rgb"}, "signed"),
        (grain(dtype="uint32"), {"photometric": "rgb"}, "integers of 32 bits"),
        (grain(bands=6), {"photometric": "minisblack", "planarconfig": "contig"}, "6 channels"),
        (grain(), {"patch": ("PhotometricInterpretation", 32803)}, "photometric 32803"),
        (grain(), {"patch": ("Compression", 34712)}, "compression, JPEG 2000"),
    ],
)
def test_a_refusal_gives_the_true_reason_and_the_page(path, pixels, options, reason):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(wash())
        tiff.write(pixels, **{key: value for key, value in options.items() if key != "patch"})
    if "patch" in options:
        with tifffile.TiffFile(path, mode="r+") as tiff:
            tiff.pages[1].tags[options["patch"][0]].overwrite(options["patch"][1])
    with pytest.raises(CLDiffError, match=f"^page 2: [^:]*{reason}") as refusal:
        reading.open_pages(path)
    assert not isinstance(refusal.value, reading.Damaged)


@pytest.mark.parametrize("name", [b"a [1] #2?!%20.tif", "山水.tif".encode(), "山水.tif".encode("gbk")])
def test_a_name_has_no_say(path, name):
    try:
        path = by_pillow(path).rename(path.with_name(os.fsdecode(name)))
    except OSError:
        pytest.skip("the file system takes only UTF-8")
    assert distance(samples(path), wash()) == 0
