"""The viewer's HTTP interface, and the command that starts it."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import pyvips
import requests
from PIL import Image

from cldiff.upscale.pages import rendering
from cldiff.upscale.sizes import Size
from cldiff.view.app import PAGE
from tests.upscale.helpers import distance, listing, made, noise, profile, save
from tests.view.doubles import Tinting, red

CLDIFF = str(Path(sys.executable).with_name("cldiff"))


def get(address, **query):
    response = requests.get(address, query, timeout=120)
    assert response.ok, response.text
    return response.json() if "json" in response.headers["content-type"] else response.content


def image(address, **query):
    return pyvips.Image.new_from_buffer(get(address, **query), "")


def reason(response):
    assert response.status_code == 422
    return response.json()["reason"]


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def outcome(address):
    return until(lambda: (status := get(f"{address}/save"))["state"] != "running" and status)


@pytest.mark.parametrize("scale", [1, 1.37, 4, 8])
def test_pieces_join_into_the_saved_result_of_a_turned_jpeg(start, tmp_path, scale):
    (exif := Image.Exif())[274] = 6
    source = save(tmp_path / "a.jpg", noise(45, 70, 3), exif=exif, icc_profile=profile("p3"))
    picture = f"{start(source)}/files/0/0"
    assert [get(picture)[key] for key in ("width", "height")] == [45, 70]
    assert distance(image(f"{picture}/tiles/0/0/0"), pyvips.Image.new_from_file(source).autorot()) == 0
    pieces = [image(f"{picture}/result", scale=scale, region=region) for region in ("0,0,16,70", "16,0,29,70")]
    saved = pyvips.Image.new_from_file(made(source, "b.png", Tinting(), size=Size(scale)))
    assert distance(np.hstack([piece.numpy() for piece in pieces]), saved) <= 1
    assert pieces[0].get("icc-profile-data") == profile("p3")


def test_zoomed_out_views_need_no_network(start, method, tmp_path):
    ramp = np.tile(np.linspace(0, 65535, 9001).astype(np.uint16), (5, 1))
    picture = f"{start(save(tmp_path / 'grey.png', ramp))}/files/0/0"
    assert get(picture)["levels"] == 3
    assert distance(image(f"{picture}/tiles/1/8/0").numpy()[0, :, 0], ramp[0, 8192::2] / 257) <= 1
    assert image(f"{picture}/overview").numpy().shape == (2, 2251, 3)
    assert not method.windows


def test_uncertainty_from_far_off_has_the_same_tint_in_fewer_pixels(start, tmp_path):
    overlay = f"{start(save(tmp_path / 'a.png', red(33, 1)))}/files/0/0/uncertainty"
    near, far = (image(overlay, scale=4, region="0,0,33,1", shrink=shrink).numpy() for shrink in (1, 4))
    assert near[..., 3].min() > 0
    assert distance(far, near[::4, ::4]) <= 1


def test_every_awkward_file_is_shown_or_gets_a_reason(start, reference):
    address, shown = start(reference / "cases/files"), set()
    for number, entry in enumerate(get(f"{address}/files")):
        if (header := requests.get(picture := f"{address}/files/{number}/0")).ok:
            assert (
                image(f"{picture}/overview").bands == image(f"{picture}/result", scale=2, region="0,0,8,8").bands == 3
            )
            shown.add(entry["name"])
        else:
            assert reason(header)
    assert {"valid.jp2", "valid.heif", "valid-12-bit.tif", "tiled-zstd.tif"} <= shown
    assert not {"damaged.jpg", "tiled-cut-short.tif", "claims-400-megapixels.jpg"} & shown


def test_a_file_that_changes_is_read_again(start, tmp_path):
    picture = f"{start(save(tmp_path / 'a.png', red(10, 10)))}/files/0/0"
    assert get(picture)["width"] == 10
    save(tmp_path / "a.png", noise(10, 30, 3))
    assert get(picture)["width"] == 30


def test_only_what_was_opened_is_served_and_bad_requests_get_a_reason(start, method, tmp_path):
    save(tmp_path / "private.png")
    (save(tmp_path / "scans/album/a.png", red(600, 600)).parent / "notes.txt").write_text("private")
    address = start(tmp_path / "scans", tmp_path / "scans/album/a.png")
    assert len(get(f"{address}/files")) == 1
    for path in ("files/-1/0", "files/0/0/..%2f..%2fprivate.png", "private.png", "save/..%2fprivate.png"):
        assert requests.get(f"{address}/{path}").status_code == 404
    refusals = {
        "files/1/0": "no such file",
        "files/0/1": "no page 2",
        "files/0/0/tiles/0/2/0": "outside",
        "files/0/0/tiles/9/0/0": "outside",
        "files/0/0/result?scale=4&region=590,0,16,16": "outside",
        "files/0/0/result?scale=4&region=0,0,600,600": "at most",
        "files/0/0/result?scale=nan&region=0,0,16,16": "from 1 to 16",
        "files/0/0/result?scale=4&region=0,0,16,16&texture=2": "from 0 to 1",
        "files/0/0/result?scale=4": "region: field required",
        "files/0/0/save?width=10": "600 to 9,600 px",
        "files/0/0/save?format=iiif": "format",
        "save/0": "no such file",
    }
    for path, expected in refusals.items():
        assert expected in reason(requests.get(f"{address}/{path}"))
    assert not method.windows


def test_no_other_site_is_answered(start, tmp_path):
    address = start(save(tmp_path / "a.png"))
    foreign = [{"Host": "site.example"}, {"Host": "localhost.site.example"}, {"Sec-Fetch-Site": "cross-site"}]
    foreign += [{"Origin": "null"}, {"Origin": "http://127.0.0.1"}, {"Sec-Fetch-Site": "same-site"}]
    for headers in foreign:
        for verb, path in (("GET", ""), ("GET", "files/0/0/overview"), ("POST", "files/0/0/save"), ("DELETE", "save")):
            assert requests.request(verb, f"{address}/{path}", headers=headers).status_code == 403
    own = requests.get(address, headers={"Host": "localhost:9000", "Origin": "http://localhost:9000"})
    assert "frame-ancestors 'none'" in own.headers["Content-Security-Policy"]
    assert own.ok


def test_a_dropped_file_stays_in_the_temporary_folder_and_a_bad_one_is_not_kept(start, tmp_path):
    address, picture = start(), save(tmp_path / "a.png").read_bytes()
    for name in ("../../b.png", "C:\\scans\\b.png"):
        assert requests.post(f"{address}/files", picture, params={"name": name}).json()[-1]["name"] == "b.png"
    for name, body, expected in (("..", picture, "no name"), ("c.png", b"", "empty"), ("d" * 300, picture, "too long")):
        assert expected in reason(requests.post(f"{address}/files", body, params={"name": name}))
    assert [re.sub("/tmp.*/", "/", name) for name in listing(tmp_path)] == ["a.png", "scratch/b.png", "scratch/b.png"]
    assert get(f"{address}/files/1/0/save")["command"] == "cldiff upscale ./b.png -o b.png.x4.png"


def test_one_page_of_a_tiff_is_saved_with_its_map_and_its_comparison(start, tmp_path):
    source = save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(red(9, 7))])
    address = start(source)
    assert get(f"{address}/files/0/1")["pages"] == 2
    requests.post(f"{address}/files/0/1/save?scale=2&uncertainty=true&compare=true")
    assert outcome(address)["files"] == ["a.tif.p2.x2.tif", "a.tif.p2.x2.tif.html", "a.tif.p2.x2.uncertainty.tif"]
    assert image(f"{address}/save/0").numpy().shape == (14, 18, 3)


def test_a_save_and_the_view_take_turns_with_tiles_of_a_bounded_size(start, method, tmp_path):
    address = start(save(tmp_path / "a.png", red(900, 500)))
    method.gate.clear()
    requests.post(f"{address}/files/0/0/save")
    until(lambda: method.windows)
    with pytest.raises(requests.Timeout):
        requests.get(f"{address}/files/0/0/result?scale=4&texture=0.5&region=0,0,496,496", timeout=1)
    assert len(method.windows) == 1
    method.gate.set()
    assert outcome(address)["state"] == "done"
    assert max((right - left) * (bottom - top) for left, top, right, bottom in method.windows) <= 352**2


def test_a_save_that_fails_says_why_and_the_next_one_works(start, tmp_path):
    address = start(save(tmp_path / "a.png", noise(9, 9, 4)))
    requests.post(f"{address}/files/0/0/save?format=jpeg")
    assert "transparency" in outcome(address)["reason"]
    requests.post(f"{address}/files/0/0/save?format=png")
    assert outcome(address)["files"] == ["a.png.x4.png"]


def test_every_phrase_is_in_both_languages():
    for folder in (rendering.PARTS, PAGE):
        code = "".join(path.read_text("utf-8") for path in (*folder.glob("*.js"), *folder.glob("*.html")))
        for key, (english, chinese) in rendering.words(folder).items():
            assert set(re.findall("{\\w+}", english)) == set(re.findall("{\\w+}", chinese))
            assert re.search("[一-鿿]", english + chinese) or key == "reason"
        assert set(re.findall(r'(?:say|label)\("(\w+)"\)', code)) <= set(rendering.words() | rendering.words(folder))


def test_the_command_serves_on_loopback_shows_a_true_command_and_cleans_up(tmp_path):
    source = save(tmp_path / "it's $HOME 山.png", noise(40, 60, 3))
    (scratch := tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    arguments = [CLDIFF, "view", source, "--no-browser", "--device", "cpu"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=environment) as viewer:
        try:
            address = re.search(r"http://\S+\d", viewer.stdout.readline())[0]
            assert {each.laddr.ip for each in psutil.Process(viewer.pid).net_connections()} == {"127.0.0.1"}
            query = {"region": "8,4,40,30", "width": "1cm", "dpi": 300, "texture": 0.25, "format": "tiff"}
            plan = get(f"{address}/files/0/0/save", **query)
            requests.post(f"{address}/files/0/0/save", params=query)
            (name,), saved = outcome(address)["files"], get(f"{address}/save/0")
        finally:
            viewer.send_signal(signal.SIGTERM)
    assert viewer.returncode == 0
    assert not list(scratch.glob("cldiff*"))
    subprocess.run([CLDIFF, *shlex.split(plan["command"])[1:]], cwd=tmp_path, check=True)
    assert (tmp_path / name).read_bytes() == saved
    assert Image.open(tmp_path / name).size == (plan["width"], plan["height"]) == (118, 88)


def test_a_taken_port_and_a_wrong_device_end_the_command():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for option, value, expected in (("--port", taken.getsockname()[1], "is taken"), ("--device", "tpu", "cuda:N")):
            command = [CLDIFF, "view", "--no-browser", option, str(value)]
            ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
            assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
            assert expected in ended.stderr
