import numpy as np
import pytest
import pyvips
from PIL import Image

from cldiff.dataset.select.duplicates import find_duplicates
from cldiff.dataset.select.survey import survey
from cldiff.images.reading import read_srgb
from tests.dataset.pictures import picture

PIXELS = np.asarray(picture(0))


def turned(image):
    image = image.rot270().copy()
    image.set_type(pyvips.GValue.gint_type, "orientation", 6)
    return image


FORMS = {
    "p3.png": lambda image: image.icc_transform("p3", input_profile="srgb"),
    "cmyk.tif": lambda image: image.icc_transform("cmyk", input_profile="srgb", intent="perceptual"),
    "deep.png": lambda image: image.colourspace("rgb16"),
    "deep-p3-alpha.tif": lambda image: image.bandjoin(255).icc_transform("p3", input_profile="srgb", depth=16),
    "lab.tif": lambda image: image.icc_import(input_profile="srgb"),
    "float.tif": lambda image: image / 255,
    "alpha.png": lambda image: image.bandjoin(255),
    "five-bands.tif": lambda image: image.bandjoin([255, 7]),
    "turned.tif": turned,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_picture_reads_as_its_srgb_and_is_its_duplicate(tmp_path, name):
    FORMS[name](pyvips.Image.new_from_array(PIXELS, interpretation="srgb")).write_to_file(tmp_path / name)
    pixels = read_srgb(tmp_path / name)
    assert pixels.dtype == np.uint8
    drift = 8 if "cmyk" in name else 0  # The perceptual intent does not undo itself.
    assert np.abs(pixels.astype(int) - PIXELS).mean() < 1 + drift
    picture(0).save(tmp_path / "plain.png")
    scans, _ = survey({"form": tmp_path / name, "plain": tmp_path / "plain.png"}, tmp_path)
    assert len(find_duplicates(scans).groups) == 1
    form, plain = (np.asarray(Image.open(scan.thumbnail), int) for scan in scans.values())
    assert np.abs(form - plain).mean() < 5 + drift
