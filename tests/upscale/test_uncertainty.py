import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFilter

from cldiff import CLDiffError, Upscaler
from cldiff.upscale import record, uncertainty
from cldiff.upscale.sizes import Size
from tests.upscale.helpers import Nearest, distance, doubled, listing, made, noise, pil, refused, run, save


class Doubtful(Nearest):
    """Its band is a third of the red channel."""

    def uncertainty(self, low):
        return torch.nn.functional.interpolate(low[:, :1], scale_factor=2) / 3


def levels(path):
    return np.asarray(pil(path), float).sum(2) / 8


@pytest.mark.parametrize(
    ("name", "map_name"),
    [("b.png", "b.uncertainty.png"), ("b.tif", "b.uncertainty.tif"), ("b.iiif", "b.uncertainty.png")],
)
def test_the_map_holds_the_band(tmp_path, name, map_name):
    source = save(tmp_path / "a.png", image := noise(40, 50, 3))
    made(source, name, Doubtful(), uncertainty=True)
    assert distance(levels(tmp_path / map_name), doubled(image[..., 0]) / 3) <= 1 / 16 + 1e-3
    assert "(R + G + B) / 8" in record.read(tmp_path / map_name)["Map"]


def test_the_map_of_a_region_matches_the_python_call(tmp_path):
    source = save(tmp_path / "a.png", image := noise(40, 50, 3) // 2)
    made(source, "b.png", Doubtful(), uncertainty=True, size=Size.parse(3, region="7,9,20,30"))
    band = Upscaler(Doubtful(), 3).uncertainty(Image.fromarray(image))
    assert (band.shape, band.dtype) == ((120, 150), np.float32)
    assert distance(levels(tmp_path / "b.uncertainty.png"), 255 * band[27:117, 21:81]) <= 1 / 16 + 1e-3


def test_a_rerun_adds_only_the_map_and_never_enlarges_it(tmp_path):
    save(tmp_path / "a.png")
    run(tmp_path, tmp_path, Doubtful())
    for words in ("is finished; made", "is finished"):
        (line,) = run(tmp_path, tmp_path, method := Doubtful(), uncertainty=True).pop("skipped")
        assert words in line and not method.windows
    assert listing(tmp_path) == ["a.png", "a.png.x2.png", "a.png.x2.uncertainty.png"]


def test_another_file_in_the_place_of_the_map_stays(tmp_path):
    source, _ = save(tmp_path / "a.png"), save(tmp_path / "b.uncertainty.png")
    assert "b.uncertainty.png exists" in refused(source, "b.png", Doubtful(), uncertainty=True)


def test_a_method_without_a_band_is_refused(tmp_path):
    with pytest.raises(CLDiffError, match="does not estimate its uncertainty"):
        run(save(tmp_path / "a.png"), tmp_path / "b.png", uncertainty=True)
    with pytest.raises(CLDiffError, match="does not estimate its uncertainty"):
        Upscaler(Nearest()).uncertainty(noise(4, 4))


def test_crowded_strokes_stand_out_from_a_broad_one_and_from_paper(shipped):
    sheet = Image.new("RGB", (384, 128), (215, 200, 175))
    pen, random = ImageDraw.Draw(sheet), np.random.default_rng(0)
    pen.line((150, 30, 230, 100), (35, 30, 30), 24)
    for stroke in random.integers(40, 88, (14, 4)):
        pen.line(stroke.tolist(), (35, 30, 30), 2)
    band = shipped.uncertainty(sheet.resize((96, 32), Image.Resampling.BICUBIC))
    crowded, broad, paper = (np.s_[52:76, left : left + 24] for left in (52, 178, 320))
    assert band[crowded].mean() > 2 * band[broad].mean()
    assert band[crowded].mean() > 5 * band[paper].mean()
    opacity = uncertainty.overlay(band)[..., 3]
    assert opacity[crowded].mean() > 60 and not opacity[paper].any()


def test_at_its_own_size_a_soft_scan_gets_a_wider_band_than_a_sharp_one():
    class Even(Nearest):
        def uncertainty(self, low):
            return torch.nn.functional.interpolate(torch.full_like(low[:, :1], 0.1), scale_factor=2)

    sharp = Image.fromarray(noise(16, 16)).resize((64, 64), Image.Resampling.NEAREST)
    scans = sharp, sharp.filter(ImageFilter.GaussianBlur(1.5))
    sharp_band, soft_band = (Upscaler(Even(), 1).uncertainty(scan).mean() for scan in scans)
    assert soft_band > 1.5 * sharp_band
    assert all(np.allclose(Upscaler(Even(), 2).uncertainty(scan), 0.1) for scan in scans)
