"""`cldiff upscale --format iiif`, in the real OpenSeadragon and Mirador."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import pyvips

from cldiff.images import folders, reading
from cldiff.upscale.pages import iiif
from tests.upscale.helpers import distance, doubled, exiftool, pil, profile, run, save, smooth
from tests.view.browsing import SCREENS, fits, seen, shares, shows, until, window
from tests.view.doubles import RED, red

MIRADOR = """<!doctype html><meta charset="utf-8"><div id="viewer"></div><script src="mirador.js"></script>
<script>Mirador.viewer({id: "viewer", windows: [{manifestId: "%s", sideBarOpen: true}]})</script>"""


@pytest.fixture
def host(tmp_path):
    """A plain web host for `tmp_path`. It notes the files that it lacks."""
    lacking = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, code="-", size="-"):
            if code == 404 and "favicon" not in self.path:
                lacking.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
    assert not lacking


@pytest.fixture
def library(npm):
    address = iiif.OPENSEADRAGON["address"]
    return {address: npm(*address.partition("/npm/")[2].split("/", 1))}


def site(tmp_path, pixels, name="山 水.png", **options):
    assert "made" in run(save(tmp_path / name, pixels), tmp_path / "site", format="iiif", **options)
    return tmp_path / f"site/{name}.x2.iiif"


def read(path):
    return json.loads(path.read_bytes())


def test_every_tile_and_size_has_the_right_pixels_in_srgb(tmp_path):
    pixels = smooth(300, 700)
    wide = pyvips.Image.new_from_array(pixels, interpretation="srgb").icc_transform("p3", input_profile="srgb")
    source = save(tmp_path / "山 水.png", wide.numpy(), icc_profile=profile("p3"))
    run(source, tmp_path / "site", format="iiif", iiif_url="https://museum.example/iiif/")
    folder, whole = tmp_path / "site/山 水.png.x2.iiif", doubled(pixels)
    info = read(folder / "info.json")
    assert info["id"] == "https://museum.example/iiif/%E5%B1%B1%20%E6%B0%B4.png.x2.iiif"
    assert (info["width"], info["height"], info["profile"]) == (1400, 600, "level0")
    assert [(size["width"], size["height"]) for size in info["sizes"]] == [(350, 150), (700, 300), (1400, 600)]
    assert distance(pil(folder / "full/max/0/default.jpg"), whole) <= 6
    (tiles,) = info["tiles"]
    for factor in tiles["scaleFactors"]:
        step, size = tiles["width"] * factor, f"{1400 // factor},{600 // factor}"
        assert distance(pil(folder / f"full/{size}/0/default.jpg"), whole[::factor, ::factor]) <= 6
        for y, x in ((y, x) for y in range(0, 600, step) for x in range(0, 1400, step)):
            w, h = min(step, 1400 - x), min(step, 600 - y)
            region = "full" if (w, h) == (1400, 600) else f"{x},{y},{w},{h}"
            tile = pil(folder / region / f"{-(-w // factor)},{-(-h // factor)}/0/default.jpg")
            assert distance(tile, whole[y : y + h : factor, x : x + w : factor]) <= 6


@pytest.mark.parametrize("size", [(1, 1), (256, 256), (257, 3), (3, 1025), (513, 511), (9000, 1)])
def test_any_shape_is_whole_and_states_the_size_of_max(tmp_path, size):
    info = read((folder := site(tmp_path, red(*size))) / "info.json")
    assert iiif.is_whole(folder)
    largest = pil(folder / "full/max/0/default.jpg").size
    assert largest == ((9000, 1) if size == (9000, 1) else (2 * size[0], 2 * size[1]))
    assert info.get("maxWidth") == (9000 if size == (9000, 1) else None)
    assert len(list(folder.glob("*/*/0/default.jpg"))) == 1 + len(info["sizes"]) + len(list(folder.glob("[0-9]*/*")))


def test_localhost_is_never_silent_and_the_address_can_be_given_later(tmp_path):
    source, out = save(tmp_path / "a.png"), tmp_path / "site"
    (remark,) = run(source, out, format="iiif")["remark"]
    assert "localhost" in remark
    assert "--iiif-url" in remark
    assert list(run(source, out, format="iiif", iiif_url="https://museum.example/iiif")) == ["skipped"]
    assert read(out / "a.png.x2.iiif/manifest.json")["id"] == "https://museum.example/iiif/a.png.x2.iiif/manifest.json"
    assert not [path for path in out.rglob("*") if path.is_file() and b"localhost" in path.read_bytes()]


def test_a_site_with_a_tile_cut_short_is_not_whole(tmp_path):
    tile = (folder := site(tmp_path, red(300, 20))) / "512,0,88,40/88,40/0/default.jpg"
    tile.write_bytes(tile.read_bytes()[:-20])
    assert not iiif.is_whole(folder)


def test_every_picture_of_a_site_says_that_it_is_a_result(tmp_path):
    pictures = folders.walk(site(tmp_path, red(300, 20))).images
    assert [reading.open_pages(path)[0].is_result for path in pictures] == [True] * 5


def test_the_title_and_credit_are_kept_and_the_position_is_not(tmp_path):
    source = save(tmp_path / "a.jpg")
    position = ("-GPSLatitude=39.9163", "-XMP:GPSLatitude=39.9163", "-XMP:LocationCreatedGPSLongitude=116.3972")
    exiftool(*position, "-XMP:Title=<b>早春图", "-XMP:Creator=Guo Xi", "-XMP:Rights=CC0", source)
    run(source, tmp_path / "b.iiif")
    manifest = read(tmp_path / "b.iiif/manifest.json")
    assert manifest["label"] == {"none": ["<b>早春图"]}
    statement, credit = manifest["requiredStatement"]["value"]["en"]
    assert "not evidence" in statement
    assert credit == "Guo Xi · CC0"
    assert "<b>" not in (tmp_path / "b.iiif/index.html").read_text("utf-8")
    assert not exiftool("-q", "-r", "-a", "-s3", "-*GPS*", tmp_path / "b.iiif").strip()
    assert b"GPS" not in (tmp_path / "b.iiif/metadata.xmp").read_bytes()


@pytest.mark.parametrize("screen", SCREENS)
def test_a_copied_site_opens_a_scroll_at_its_right_end(browser, host, library, tmp_path, screen):
    pixels, blue = red(2000, 301), (40, 60, 200)
    pixels[:, :1000] = blue
    shutil.move(site(tmp_path, pixels), tmp_path / "elsewhere")
    with window(browser, screen, library) as page:
        page.goto(f"{host}/elsewhere/")
        page.wait_for_selector("#viewer canvas")
        shows(page, {RED: 1}, "#viewer")
        assert fits(page)
        assert "not evidence" in page.inner_text("#invented")
        assert "--iiif-url" in page.inner_text("#other-address")
        page.click("#zoom-whole")
        shows(page, {RED: 0.5, blue: 0.5}, "#viewer")
        page.click("#zoom-full")
        page.wait_for_load_state("networkidle")


@pytest.mark.parametrize("size", [(40, 24), (256, 200)])
def test_a_small_result_shows_from_a_disk(browser, library, tmp_path, size):
    with window(browser, stand_ins=library) as page:
        page.goto((site(tmp_path, red(*size)) / "index.html").as_uri())
        page.wait_for_selector("#viewer > img", state="detached")
        until(page, lambda: shares(page, RED, selector="#viewer")[0] > 0.2)


def test_a_changed_library_is_not_run_and_the_picture_still_shows(browser, host, tmp_path):
    (changed := tmp_path / "changed.js").write_text("window.ran = true")
    folder = site(tmp_path, red(400, 300), "a.png", iiif_url=f"{host}/site")
    with window(browser, stand_ins={iiif.OPENSEADRAGON["address"]: changed}) as page:
        page.goto(f"{host}/site/{folder.name}/index.html")
        assert not page.evaluate("window.ran")
        assert page.is_hidden("#other-address")
        until(page, lambda: shares(page, RED, selector="#viewer")[0] > 0.5)


@pytest.mark.parametrize(("screen", "size"), [("phone", (40, 24)), ("laptop", (700, 301)), ("1080p", (9000, 700))])
def test_mirador_opens_the_manifest(browser, host, npm, tmp_path, screen, size):
    manifest = read(site(tmp_path, red(*size), iiif_url=f"{host}/site") / "manifest.json")
    shutil.copy(npm("mirador@4.0.0", "dist/mirador.min.js"), tmp_path / "mirador.js")
    (tmp_path / "mirador.html").write_text(MIRADOR % manifest["id"])
    with window(browser, screen) as page:
        page.goto(f"{host}/mirador.html")
        page.get_by_text("山 水.png").first.wait_for()
        canvas = ".openseadragon-canvas canvas >> nth=0"
        until(page, lambda: (abs(seen(page, canvas) - RED).max(2) <= 4).mean() > 0.01)
