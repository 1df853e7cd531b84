"""The viewer in Chromium."""

import base64

import numpy as np
import pytest
from PIL import Image

from tests.upscale.helpers import listing, noise, save
from tests.view.browsing import SCREENS, at, drag, fits, place, seen, shows, touch, until, window, zoom_is
from tests.view.doubles import FAITHFUL, FULL_TEXTURE, RED, TEXTURED, red

DROP = """([name, data]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt())], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def scroll(tmp_path):
    return save(tmp_path / "长卷.png", red(6000, 1000))


def ready(page):
    page.wait_for_selector("#settings:not([inert])")
    page.wait_for_selector("#stage[aria-busy=false]")


def drop(page, name, data):
    page.evaluate(DROP, [name, base64.b64encode(data).decode()])


@pytest.mark.parametrize("screen", SCREENS)
def test_a_scroll_opens_at_its_right_end_and_the_view_follows_the_settings(browser, start, method, scroll, screen):
    with window(browser, screen) as page:
        page.goto(start(scroll))
        ready(page)
        assert np.allclose(place(page)[1:], [0, 1, 1], atol=0.005)
        assert fits(page)
        shows(page, {RED: 1})
        assert not method.windows
        page.click("#hint")
        zoom_is(page, "100%")
        shows(page, {RED: 0.5, TEXTURED: 0.5})
        drag(page, at(page, 0.5, 0.2), at(page, 0.2, 0.7))
        shows(page, {RED: 0.2, TEXTURED: 0.8})
        before = place(page)
        drag(page, at(page, 0.4, 0.3), at(page, 0.9, 0.3))
        assert place(page)[0] < before[0]
        shows(page, {RED: 0.2, TEXTURED: 0.8})
        page.check("[value=faithful]")
        shows(page, {RED: 0.2, FAITHFUL: 0.8})
        assert "drew no texture" in page.inner_text("#invented")
        page.fill("[name=texture]", "1")
        shows(page, {RED: 0.2, FULL_TEXTURE: 0.8})
        page.check("[name=preset][value='2']")
        zoom_is(page, "200%")
        page.check("[value=uncertainty]")
        ready(page)
        shows(page, {RED: 0.2, FULL_TEXTURE: 0})
        row = seen(page)[100]
        assert len(np.unique(row[len(row) // 3 :], axis=0)) == 1, "pieces of the overlay overlap, or leave gaps"


def test_two_fingers_and_the_wheel_zoom(browser, start, scroll):
    with window(browser, "phone") as page:
        page.goto(address := start(scroll))
        ready(page)
        before = place(page)
        touch(page, [at(page, 0.7, 0.4), at(page, 0.7, 0.6)], [at(page, 0.7, 0.2), at(page, 0.7, 0.8)])
        until(page, lambda: np.ptp(place(page)[[0, 2]]) < 0.5 * np.ptp(before[[0, 2]]))
    with window(browser) as page:
        page.goto(address)
        ready(page)
        page.mouse.move(*at(page, 0.7, 0.5))
        page.mouse.wheel(0, -300)
        until(page, lambda: np.ptp(place(page)[[1, 3]]) < 0.8)


def test_the_keyboard_alone_does_it(browser, start, scroll, tmp_path):
    with window(browser) as page:
        page.goto(start(scroll, save(tmp_path / "leaf.png", red(30, 20))))
        ready(page)
        page.keyboard.press("1")
        zoom_is(page, "100%")
        page.keyboard.press("+")
        zoom_is(page, "200%")
        for key, edge, expected in (("End", 0, 0), ("ArrowRight", 0, 15 / 6000), ("Home", 2, 1)):
            page.keyboard.press(key)
            assert place(page)[edge] == pytest.approx(expected, abs=1e-4)
        for key in "[[t":
            page.keyboard.press(key)
        shows(page, {RED: 0.4, FAITHFUL: 0.6})
        page.keyboard.press("c")
        shows(page, {FAITHFUL: 1})
        page.keyboard.press("n")
        until(page, lambda: page.inner_text("#size") == "30 × 20 px")


def test_what_has_left_the_view_is_not_computed_and_nothing_is_computed_twice(browser, start, method, scroll):
    with window(browser) as page:
        page.goto(start(scroll))
        ready(page)
        page.keyboard.press("c")
        method.gate.clear()
        page.keyboard.press("1")
        zoom_is(page, "100%")
        until(page, lambda: method.windows)
        for x in (0.7, 0.5, 0.3):
            page.mouse.click(*at(page, x, 0.5, "#overview div"))
            page.wait_for_timeout(200)
        method.gate.set()
        shows(page, {TEXTURED: 1})
        _, last = method.windows
        assert np.allclose(last, place(page) * (6000, 1000, 6000, 1000), atol=32 + 16)
        for x in (0.5, 0.3):
            page.mouse.click(*at(page, x, 0.5, "#overview div"))
            shows(page, {TEXTURED: 1})
        assert len(method.windows) == 3


def test_the_page_forgets_old_pieces(browser, start, scroll):
    with window(browser) as page:
        page.add_init_script("window.forgotten = 0; URL.revokeObjectURL = () => forgotten++")
        page.route(
            "http://127.0.0.1:*/",
            lambda route: route.fulfill(
                content_type="text/html", body=route.fetch().text().replace("KEPT = 48_000_000", "KEPT = 100")
            ),
        )
        page.goto(start(scroll))
        ready(page)
        page.keyboard.press("c")
        page.keyboard.press("1")
        shows(page, {TEXTURED: 1})
        page.keyboard.press("End")
        shows(page, {TEXTURED: 1})
        assert page.evaluate("forgotten") == page.locator(".leaflet-result-pane img").count() == 1


def test_bad_files_get_their_reasons_in_chinese_and_the_viewer_carries_on(browser, start, tmp_path):
    good = save(tmp_path / "scans/d <img src=x onerror=alert(1)>.jpg", noise(90, 60, 3))
    (tmp_path / "scans/a.jpg").write_bytes(good.read_bytes()[:2000])
    (tmp_path / "scans/b.jpg").touch()
    (tmp_path / "scans/c.jpg").write_text("<html>Not found</html>")
    with window(browser, locale="zh-CN") as page:
        page.goto(start(tmp_path / "gone.jpg", tmp_path / "scans"))
        for name, reason in (("gone", "找不到"), ("a", "已损坏"), ("b", "为空"), ("c", "不是可以读取的图像")):
            page.wait_for_selector(f"#cover:has-text('无法打开 {name}.jpg'):has-text('{reason}')")
            page.click("#next")
        ready(page)
        assert page.title() == f"{good.name} · CLDiff"
        assert page.inner_text("#size") == "60 × 90 像素"
        drop(page, "notes.txt", b"some words")
        page.wait_for_selector("#alert:has-text('无法打开 notes.txt')")
        page.click("#language")
        assert "notes.txt cannot be opened" in page.inner_text("#alert")
        assert page.get_attribute("html", "lang") == "en"
        assert page.is_hidden("#cover")


@pytest.mark.parametrize("screen", ["phone", "laptop"])
def test_a_region_of_a_dropped_file_is_saved_at_a_printed_size(browser, start, tmp_path, screen):
    with window(browser, screen) as page:
        page.goto(start())
        page.wait_for_selector("#cover:has-text('Drop a scan here')")
        drop(page, "山 水.png", save(tmp_path / "a.png", red(300, 200)).read_bytes())
        ready(page)
        page.check("[name=what][value=region]")
        fields = [page.locator(f"#region [name={edge}]") for edge in ("left", "top", "width", "height")]
        assert [field.input_value() for field in fields] == ["60", "40", "180", "120"]
        drag(page, at(page, 0.5, 0.5, ".handle >> nth=0"), at(page, 0.01, 0.01))
        assert [field.input_value() for field in fields] == ["0", "0", "240", "160"]
        fields[2].fill("100")
        page.select_option("[name=by]", "width")
        fields[2].blur()
        page.select_option("[name=unit]", "in")
        page.fill("[name=amount]", "20")
        page.wait_for_selector("#planned:has-text('100 to 1,600 px')")
        assert page.is_disabled("#save")
        page.fill("[name=amount]", "1")
        page.wait_for_selector("#planned:has-text('300 × 480 px')")
        assert page.inner_text("code") == (
            "cldiff upscale './山 水.png' -o '山 水.png.r0-0-100-160.w300.png' "
            "--region 0,0,100,160 --width 1in --dpi 300 --texture 0.5 --format png"
        )
        with page.expect_download() as download:
            page.click("#save")
        saved = Image.open(download.value.path())
        assert (saved.size, round(saved.info["dpi"][0]), saved.getpixel((9, 9))) == ((300, 480), 300, TEXTURED)


def test_a_save_outlives_a_reload_and_can_be_cancelled(browser, start, method, scroll, tmp_path):
    with window(browser) as page:
        page.goto(start(scroll))
        ready(page)
        method.gate.clear()
        page.click("#save")
        until(page, lambda: method.windows)
        page.reload()
        page.wait_for_selector("#outcome:has-text('Saving: 0%')")
        page.click("#cancel")
        page.wait_for_timeout(500)
        method.gate.set()
        page.wait_for_selector("#outcome:has-text('Cancelled')")
        assert len(method.windows) < 20
        assert not listing(tmp_path / "scratch")
        page.wait_for_selector("#save:enabled")
