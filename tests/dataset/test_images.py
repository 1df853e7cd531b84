import numpy as np
import pytest
import pyvips
from PIL import Image

from cldiff.dataset.select.duplicates import find_duplicates
from cldiff.dataset.select.survey import survey
from cldiff.errors import CLDiffError
from cldiff.images import srgb
from cldiff.images.srgb import read_srgb
from tests.dataset.pictures import picture

TRUTH = np.asarray(picture(0))


def turned(image):
    image = image.rot270().copy()
    image.set_type(pyvips.GValue.gint_type, "orientation", 6)
    return image


FORMS = {
    "p3.png": lambda image: image.icc_transform("p3", input_profile="srgb"),
    "cmyk.tif": lambda image: image.icc_transform("cmyk", input_profile="srgb"),
    "deep.png": lambda image: image.colourspace("rgb16"),
    "deep-p3-alpha.tif": lambda image: image.bandjoin(255).icc_transform("p3", input_profile="srgb", depth=16),
    "lab.tif": lambda image: image.colourspace("lab"),
    "float.tif": lambda image: image.colourspace("scrgb"),
    "alpha.png": lambda image: image.bandjoin(255),
    "five-bands.tif": lambda image: image.bandjoin([255, 7]),
    "turned.tif": turned,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_picture_reads_as_its_srgb_and_is_its_duplicate(tmp_path, name):
    FORMS[name](pyvips.Image.new_from_array(TRUTH, interpretation="srgb")).write_to_file(tmp_path / name)
    pixels = read_srgb(tmp_path / name)
    assert pixels.dtype == np.uint8
    assert np.abs(pixels.astype(int) - TRUTH).mean() < (4 if "cmyk" in name else 1)
    picture(0).save(tmp_path / "plain.png")
    scans, _ = survey({"form": tmp_path / name, "plain": tmp_path / "plain.png"}, tmp_path)
    assert len(find_duplicates(scans).groups) == 1
    form, plain = (np.asarray(Image.open(scan.thumbnail), int) for scan in scans.values())
    assert np.abs(form - plain).mean() < 5


@pytest.mark.parametrize("mode", ["L", "LA", "P", "1"])
def test_grey_and_palette_images_have_three_channels(tmp_path, mode):
    picture(0).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(read_srgb(tmp_path / "a.png"), picture(0).convert(mode).convert("RGB"))


def test_transparency_is_laid_on_white(tmp_path):
    Image.new("RGBA", (4, 4)).save(tmp_path / "a.png")
    assert read_srgb(tmp_path / "a.png").min() == 255


def test_a_broken_profile_is_read_as_srgb(tmp_path):
    picture(0).save(tmp_path / "a.tif", icc_profile=b"not a profile" * 20)
    assert np.abs(read_srgb(tmp_path / "a.tif").astype(int) - TRUTH).max() <= 1


def test_an_image_over_the_limit_is_refused_from_its_header(tmp_path, monkeypatch):
    monkeypatch.setattr(srgb, "MAX_PIXELS", 1000)
    picture(0).save(tmp_path / "a.png")
    with pytest.raises(CLDiffError, match="320 x 256 px is over the limit"):
        read_srgb(tmp_path / "a.png")
