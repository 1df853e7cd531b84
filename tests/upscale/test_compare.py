import base64
import json
import re

import numpy as np
import pytest
import pyvips

from cldiff.upscale.pages import compare
from cldiff.upscale.sizes import Size
from tests.upscale.helpers import distance, exiftool, made, noise, refused, run, save
from tests.view.browsing import SCREENS, at, drag, fits, place, shows, until, window, zoom_is
from tests.view.doubles import FAITHFUL, RED, TEXTURED, Tinting, red


def data(result):
    return json.loads(re.search('id="data">(.*?)</script>', compare.page_path(result).read_text("utf-8"))[1])


def decoded(address):
    return pyvips.Image.new_from_buffer(base64.b64decode(address.partition(",")[2]), "")


@pytest.fixture(scope="module")
def leaf(tmp_path_factory):
    source = save(tmp_path_factory.mktemp("leaf") / "<img src=x onerror=alert(1)> 山.png", red(420, 280))
    return source.name, compare.page_path(made(source, "b.tif", Tinting(), compare=True)).as_uri()


@pytest.mark.parametrize("screen", SCREENS)
def test_the_divider_follows_the_pointer_and_the_keys(page, leaf, screen):
    with window(page.context.browser, screen) as page:
        page.goto(leaf[1])
        assert page.inner_text("h1") == leaf[0]
        assert fits(page)
        page.click("#zoom-full")
        zoom_is(page, "100%")
        shows(page, {RED: 0.5, TEXTURED: 0.5})
        drag(page, at(page, 0.5, 0.2), at(page, 0.2, 0.7))
        shows(page, {RED: 0.2, TEXTURED: 0.8})
        for _ in range(10):
            page.press("#divider", "ArrowRight")
        before = place(page)
        drag(page, at(page, 0.8, 0.3), at(page, 0.6, 0.3))
        assert place(page)[0] > before[0]
        shows(page, {RED: 0.3, TEXTURED: 0.7})
        page.check("[value=faithful]")
        shows(page, {RED: 0.3, FAITHFUL: 0.7})
        assert "not evidence" in page.inner_text("#invented")
        page.click("#language")
        assert "不能作为证据" in page.inner_text("#invented")
        assert page.inner_text("#right") == "纹理 0"


def test_a_scroll_has_its_most_detailed_parts_marked(page, tmp_path, monkeypatch):
    monkeypatch.setattr(compare, "PARTS", 2)
    pixels = red(4100, 60)
    pixels[:, 700:900], pixels[:, 3000:3200] = noise(60, 200, 3), noise(60, 200, 3)
    result = made(source := save(tmp_path / "a.png", pixels), "b.png", Tinting())
    assert list(run(source, result, Tinting(), compare=True)) == ["skipped"]
    with window(page.context.browser) as page:
        page.goto(compare.page_path(result).as_uri())
        assert place(page)[2] == pytest.approx(1, abs=0.001)
        assert page.is_visible("#hint")
        for number, middle in enumerate((3100, 800)):
            left, _, right, _ = place(page, f"#overview b >> nth={number}") * 4100
            assert left <= middle - 100 < middle + 100 <= right
            page.click(f"#parts button >> nth={number}")
            until(page, lambda: page.is_hidden("#hint"))
            assert place(page)[[0, 2]].mean() * 4100 == pytest.approx((left + right) / 2, abs=1)


@pytest.mark.parametrize("scale", [4, 1.5])
def test_a_region_is_compared_with_the_same_part_of_the_original(tmp_path, scale):
    source, size = save(tmp_path / "a.png", pixels := noise(90, 120, 3)), Size.parse(scale, region="31,20,50,40")
    page = data(result := made(source, "b.png", Tinting(), compare=True, size=size))
    plain = made(source, "c.png", Tinting(), texture=0, size=size, compare=True)
    assert distance(decoded(page["original"]), pixels[20:60, 31:81]) == 0
    assert distance(decoded(page["parts"][0]["result"]), pyvips.Image.new_from_file(result)) == 0
    assert distance(decoded(page["parts"][0]["faithful"]), pyvips.Image.new_from_file(plain)) == 0
    assert not data(plain)["parts"][0]["faithful"]


@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (9000, 2)])
def test_odd_shapes_get_a_page(tmp_path, shape):
    page = data(made(save(tmp_path / "a.png", np.zeros(shape, np.uint16)), "b.png", compare=True))
    for part in page["parts"]:
        left, top, right, bottom = part["box"]
        assert decoded(part["result"]).numpy().shape == (2 * (bottom - top), 2 * (right - left), 3)
    assert len(page["parts"]) == (1 if shape == (1, 1) else compare.PARTS)


def test_a_page_has_no_position(tmp_path):
    exiftool("-GPSLatitude=39.9163", "-XMP:GPSLatitude=39.9163", source := save(tmp_path / "a.jpg"))
    page = data(result := made(source, "b.jpg", compare=True))
    assert b"GPS" not in compare.page_path(result).read_bytes()
    for address in (page["original"], page["parts"][0]["result"], page["parts"][0]["faithful"]):
        assert not {"exif-data", "xmp-data"} & set(decoded(address).get_fields())


def test_a_page_of_someone_else_is_kept(tmp_path):
    (tmp_path / "b.png.html").write_text("mine")
    assert "b.png.html exists" in refused(save(tmp_path / "a.png"), "b.png", compare=True)
