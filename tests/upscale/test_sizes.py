"""Any scale, printed sizes and regions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from cldiff import CLDiffError, Upscaler
from cldiff.upscale import record
from cldiff.upscale.channels import Source
from cldiff.upscale.sizes import Size
from cldiff.upscale.tiles import Box
from tests.upscale.helpers import (
    Blur,
    Nearest,
    distance,
    doubled,
    listing,
    made,
    noise,
    pil,
    refused,
    run,
    save,
    smooth,
)


@pytest.mark.parametrize("scale", [1, 1.37, 1.5, 2.3, 3, 8, 16])
def test_the_final_resampling_is_lanczos(scale):
    image = 0.25 + noise(23, 31, dtype="float32") / 2
    size = round(31 * scale), round(23 * scale)
    expected = np.asarray(Image.fromarray(doubled(image)).resize(size, Image.Resampling.LANCZOS))
    result, edge = Upscaler(Nearest(), scale, tile=16)(image, texture=0), round(3 * scale)
    assert result.shape == size[::-1]
    assert distance(result[edge:-edge, edge:-edge], expected[edge:-edge, edge:-edge]) < 1e-4


@pytest.mark.parametrize("scale", [1, 1.01, 5.5, 16])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9, 2), (7, 1, 4)])
def test_flat_colour_stays_flat_to_the_edges(scale, shape):
    result = Upscaler(Nearest(), scale)(np.full(shape, 40_000, np.uint16))
    assert result.shape == (round(shape[0] * scale), round(shape[1] * scale), *shape[2:])
    assert (result == 40_000).all()


@pytest.mark.parametrize(
    ("scale", "texture", "passes"),
    [(1, 1, [2]), (2.4, 1, [2]), (3, 1, [4]), (5, 1, [4]), (8, 1, [4, 2]), (16, 1, [4, 4]), (16, 0, [4])],
)
def test_only_texture_takes_a_second_pass(scale, texture, passes, shipped):
    assert [model.method.scale for model in shipped.models.passes(scale, texture)] == passes


@settings(max_examples=40)
@given(st.floats(1, 9), st.integers(1, 4), st.sampled_from([0, 1]), st.data())
def test_any_box_has_the_pixels_of_the_whole(scale, channels, texture, data):
    image = noise(37, 45, channels, dtype=np.uint16)
    image[20:, 25:, -1] = 0
    whole = Upscaler(Blur(), scale, tile=1000)(image, texture=texture)
    top, left = (data.draw(st.integers(0, length - 1)) for length in whole.shape[:2])
    box = Box(top, left, top + data.draw(st.integers(1, 150)), left + data.draw(st.integers(1, 150)))
    part = Upscaler(Blur(), scale, tile=16).render(Source(image), texture=texture).read(box)
    assert distance(part, whole[box.slices()]) <= 1


@pytest.mark.parametrize("scale", [2, 1.5, 5])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_a_region_is_that_part_of_the_upright_result(tmp_path, scale, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    source = save(tmp_path / "a.jpg", noise(45, 54, 3), exif=exif)
    whole = np.asarray(pil(made(source, "whole.png", Blur(), size=Size(scale))))
    part = pil(made(source, "part.png", Blur(), size=Size.parse(scale, region="12,20,30,14")))
    assert distance(part, whole[int(20 * scale) : int(34 * scale), int(12 * scale) : int(42 * scale)]) == 0
    assert whole.shape[:2] == tuple(round(scale * length) for length in ((54, 45) if orientation == 6 else (45, 54)))


def test_the_work_for_a_region_follows_its_size(tmp_path):
    source, method = save(tmp_path / "a.png", noise(400, 900, 3)), Nearest()
    made(source, "b.png", method, size=Size.parse(region="500,200,20,20"))
    assert sum(low[0, 0].numel() for _, low in method.windows) <= 40 * 40


def test_a_grey_region_of_a_colour_picture_is_not_taken_for_a_grey_picture():
    class Tinted(Nearest):
        def enlarge(self, low, **settings):
            return super().enlarge(low * low.new_tensor([1, 0.9, 0.8])[:, None, None], **settings)

    image, upscaler = noise(20, 200, 1).repeat(3, 2), Upscaler(Tinted())
    image[-1, -1] = 255, 0, 0
    assert distance(upscaler.render(Source(image)).read(Box(0, 0, 9, 9)), upscaler(image)[:9, :9]) == 0


@pytest.mark.parametrize(
    ("asked", "name", "size", "dpi"),
    [
        ({"scale": 1.0}, "x1", (40, 24), 100),
        ({"scale": 1.5}, "x1.5", (60, 36), 150),
        ({"scale": 3, "dpi": 600}, "x3", (120, 72), 600),
        ({"width": "101"}, "w101", (101, 61), 252.5),
        ({"height": "96px"}, "h96", (160, 96), 400),
        ({"width": "1in", "dpi": 300}, "w300", (300, 180), 300),
        ({"width": "2.5 CM", "dpi": 300}, "w295", (295, 177), 300),
        ({"height": "10mm", "dpi": 254}, "h100", (167, 100), 254),
        ({"width": "100", "region": "27,3,13,21"}, "r27-3-13-21.w100", (100, 162), 769.2),
    ],
)
def test_sizes_names_and_the_stated_resolution(tmp_path, asked, name, size, dpi):
    save(tmp_path / "a.png", dpi=(100, 100))
    assert list(run(tmp_path, tmp_path, size=Size.parse(**asked))) == ["made"]
    result = pil(tmp_path / f"a.png.{name}.png")
    assert result.size == size
    assert result.info["dpi"] == pytest.approx((dpi, dpi), abs=0.1)
    assert [len(lines) for lines in run(tmp_path, tmp_path, size=Size.parse(**asked)).values()] == [1]
    assert len(listing(tmp_path)) == 2


def test_a_rerun_notices_another_size(tmp_path):
    result = made(source := save(tmp_path / "a.png"), "b.png", size=Size.parse(region="1,2,30,20"))
    assert record.read(result)["Region"] == "1,2,30,20"
    assert "another region;" in refused(source, "b.png")
    assert "another scale and dpi;" in refused(source, "b.png", size=Size.parse(3, dpi=300, region="1,2,30,20"))


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        *(({"scale": scale}, "from 1 to 16") for scale in (0, 0.99, 16.01, float("nan"), float("inf"), True)),
        ({"scale": 2, "width": "99"}, "only one of"),
        ({"width": "99", "height": "99"}, "only one of"),
        ({"width": "30cm"}, "needs --dpi"),
        *(({"width": length}, "must be like") for length in ("", "wide", "-5", "3.5", "2ft", "1e9", "9" * 5000)),
        ({"height": "0"}, "less than one pixel"),
        *(({"width": "3cm", "dpi": dpi}, "--dpi must be") for dpi in (0, float("nan"), 1e9)),
        *(({"region": region}, "X,Y,W,H") for region in ("", "1,2,3", "-1,0,5,5", "0,0,1.5,2")),
        ({"region": "0,0,0,5"}, "at least 1"),
    ],
)
def test_sizes_that_make_no_sense(asked, message):
    with pytest.raises(CLDiffError, match=message):
        Size.parse(**asked)


def test_sizes_that_do_not_suit_the_picture(tmp_path):
    source = save(tmp_path / "a.png", smooth(24, 40))
    assert "40 to 640 px" in refused(source, "b.png", size=Size(width=39))
    assert "24 to 384 px" in refused(source, "b.png", size=Size(height=385))
    assert "outside its 40 x 24 px" in refused(source, "b.png", size=Size.parse(region="30,0,11,5"))


def test_what_a_format_holds_is_judged_by_the_region(tmp_path):
    source = save(tmp_path / "a.png", noise(2, 9000, 3))
    assert pil(made(source, "b.webp", size=Size.parse(region="8990,0,10,2"))).size == (20, 4)
