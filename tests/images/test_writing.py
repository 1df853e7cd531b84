import os

import numpy as np
import pytest
import pyvips
import tifffile

from cldiff.images import lossless, xmp
from cldiff.images.metadata import Metadata
from cldiff.images.whole import is_whole
from cldiff.images.writing import SUFFIXES, Encoding
from tests.images.inputs import distance, grain


def write(folder, format, pixels, *report):
    path = folder / f"a{SUFFIXES[format][0]}"
    image = pyvips.Image.new_from_array(pixels, interpretation="srgb")
    Encoding(format).save(image, Metadata(), xmp.renew(b"", {}), path, *report)
    return path


@pytest.mark.parametrize("shape", [(1, 1, 1), (17, 1, 2), (45, 70, 3), (64, 33, 4)])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_bands_join_into_files_that_other_decoders_read(tmp_path, monkeypatch, dtype, shape):
    monkeypatch.setattr(lossless, "BAND_BYTES", 1)
    pixels = grain(*shape, dtype)
    for format in ("png", "tiff"):
        image = pyvips.Image.new_from_buffer(write(tmp_path, format, pixels).read_bytes(), "", fail_on="warning")
        assert distance(image.numpy().reshape(shape), pixels) == 0
    assert distance(tifffile.imread(tmp_path / "a.tif").reshape(shape), pixels) == 0


@pytest.mark.parametrize("format", ["png", "tiff"])
def test_a_report_that_raises_leaves_no_file(tmp_path, monkeypatch, format):
    def report(share):
        if share > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(lossless, "BAND_BYTES", 1)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, format, grain(), report)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["png", "tiff", "pyramid", "jpeg", "webp"])
def test_a_result_that_lost_its_end_is_not_whole(tmp_path, format):
    data = (path := write(tmp_path, format, grain(40, 300))).read_bytes()
    assert is_whole(path)
    for lost in np.geomspace(1, len(data), 30).astype(int).tolist():
        os.truncate(path, len(data) - lost)
        assert not is_whole(path), lost
        if lost >= 28:
            os.truncate(path, len(data))
            assert not is_whole(path), lost
    assert not is_whole(tmp_path / "absent.png")
