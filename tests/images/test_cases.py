"""Files from other writers than those at hand."""

import pytest
from PIL import Image

from cldiff.images import reading
from tests.images.inputs import distance

PAINTING = "tiled-zstd.tif"


@pytest.fixture
def cases(reference):
    return reference / "cases/files"


@pytest.mark.parametrize("name", ["tiled-cut-short.tif", "damaged.jpg", "claims-400-megapixels.jpg"])
def test_damaged(cases, name):
    with pytest.raises(reading.Damaged):
        reading.verify(cases / name)


@pytest.mark.parametrize(
    "name",
    [
        PAINTING,
        "ycbcr-unsubsampled.tif",
        "spare-channel.tif",
        "imagemagick-pyramid.tif",
        "valid.jp2",
        "valid.avif",
        "camera.mpo",
    ],
)
def test_one_opaque_painting_with_a_red_square(cases, name):
    (page,) = reading.verify(cases / name)
    assert page.bands == 3
    assert distance(page.thumbnail(48, 32)[6, 6], (190, 40, 30)) <= 8


@pytest.mark.parametrize("name", ["tiled-old-jpeg.tif", "valid-tiled-planar.tif"])
def test_as_pillow_reads_them(cases, name):
    with Image.open(cases / name) as image:
        assert abs(reading.read_srgb(cases / name).astype(int) - image.convert("RGB")).mean() < 2


@pytest.mark.parametrize(
    ("name", "shape", "centre"),
    [
        ("cmyk-float.tif", (20, 20, 3), (203, 224, 204)),
        ("valid-12-bit.tif", (43, 73, 3), (44, 44, 44)),
        ("valid-rgba-jpeg-pyramid.tif", (256, 384, 3), (205, 188, 163)),
        ("valid.heif", (426, 640, 3), (75, 85, 82)),
    ],
)
def test_valid(cases, name, shape, centre):
    assert len(reading.verify(cases / name)) == 1
    pixels = reading.read_srgb(cases / name)
    assert pixels.shape == shape
    assert distance(pixels[shape[0] // 2, shape[1] // 2], centre) <= 3
