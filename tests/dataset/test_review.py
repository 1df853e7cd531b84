import io
import json
import signal
import subprocess
import sys
import threading

import pytest
import requests
from PIL import Image, ImageFilter, ImageOps
from playwright.sync_api import expect

from cldiff import config
from cldiff.collect.records import Skipped
from cldiff.dataset.select.review.saving import save
from cldiff.dataset.select.review.server import ReviewServer
from cldiff.errors import CLDiffError
from tests.dataset.collection import Collection, extras
from tests.dataset.pictures import picture

CLDIFF = [sys.executable, "-c", "from cldiff.cli import main; main()"]
expect.set_options(timeout=60_000)


@pytest.fixture
def collection(tmp_path):
    collection = Collection(tmp_path).add_one_work_a_side()
    collection.out = tmp_path / "data/works"
    return collection


@pytest.fixture
def params(tmp_path, request):
    path = tmp_path / "params.yaml"
    path.write_bytes((request.config.rootpath / "params.yaml").read_bytes())
    return path


@pytest.fixture
def server(collection, params):
    with ReviewServer(collection.out, params) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def changes(include=(), exclude=()):
    return json.dumps({"format": 1, "include": dict(include), "exclude": dict(exclude)}).encode()


def rerun(collection, params):
    settings = config.load(params).dedupe
    return extras(collection.select(include=settings.include, exclude=settings.exclude))


def test_the_review_page_shows_each_verdict_with_its_reason(collection, page):
    picture(5).save(file := io.BytesIO(), "JPEG")
    markup = '</script><img src=x onerror="document.title=1">山水'
    collection.add("m/good", 0, title=markup, rights="<b>CC0</b>", page_url="javascript:document.title=1")
    collection.add("m/same", 0)
    collection.add("m/mirror", ImageOps.mirror(picture(0).reduce(2)), page_url="https://museum.example/1")
    collection.add("m/small", picture(1, (300, 100)))
    collection.add("m/blurred", picture(2).filter(ImageFilter.GaussianBlur(1.5)))
    collection.add("m/enlarged", ImageOps.scale(picture(3), 3))
    collection.add("m/blank", Image.new("RGB", (300, 300), "white"))
    collection.add("m/cut", file.getvalue()[:4000])
    collection.add("m/page", b"<svg xmlns='http://www.w3.org/2000/svg' width='300' height='300'/>")
    collection.skipped["m"] = [Skipped("gone", "HTTP 404")]
    collection.problems["m"] = "<i>blocked</i>"
    assert extras(collection.select()) == {"m/good"}
    assert "m/cut is unreadable: the file is cut short" in collection.summary

    errors = []
    page.on("pageerror", errors.append)
    page.goto((collection.out / "review.html").as_uri())
    assert page.locator("nav button").all_inner_texts()[:5] == [
        "all 13",
        "kept 4",
        "merged 2",
        "dropped 6",
        "skipped 1",
    ]
    reasons = {
        "m/same": "same file as m/good",
        "m/mirror": "copy of m/good",
        "m/small": "too small",
        "m/blurred": "blurred or enlarged",
        "m/enlarged": "blurred or enlarged",
        "m/blank": "blank",
        "m/cut": "unreadable: the file is cut short",
        "m/page": "unreadable: it is not a",
        "m/gone": "HTTP 404",
    }
    for key, reason in reasons.items():
        assert reason in page.locator("article").filter(has=page.get_by_role("heading", name=key)).inner_text()
    assert page.locator("#notices").inner_text() == "m is incomplete: <i>blocked</i>"

    page.get_by_role("button", name="merged").click()
    assert page.locator("section h2").all_inner_texts() == [markup, "m/mirror", "m/same"]
    assert "<b>CC0</b>" in page.locator("section").inner_text()
    assert [link.get_attribute("href") for link in page.locator("a").all()] == ["https://museum.example/1"]
    page.wait_for_function("document.images.length == 3 && [...document.images].every(image => image.naturalWidth)")
    assert (page.title(), errors) == ("Dataset review", [])


def test_choices_are_saved_as_they_are_made_and_the_next_run_applies_them(collection, params, server, page):
    leaves = {f"册-leaf-{n}.jpg": n for n in (1, 2, 3)}
    collection.replace("m", {"a.jpg": 0, "twin.jpg": 0, "#small: 'x'.jpg": picture(9, (300, 100)), **leaves})
    save(changes(exclude={"m:册": True, "m/gone.jpg": True}), params)
    assert rerun(collection, params) == {"m/a.jpg"}
    page.goto(server.url)
    status, leaf = page.get_by_role("status"), page.get_by_label("Choice for m/册-leaf-2.jpg")
    expect(status).to_have_text("3 choices: 0 included, 3 excluded. Each choice is saved as you make it.")
    expect(leaf).to_have_value("exclude")
    expect(page.get_by_text("m:册: one work of 3 pictures, tied by their file names")).to_be_visible()

    leaf.select_option("")
    page.get_by_label("Choice for m/twin.jpg").select_option("include")
    page.get_by_label("Choice for m/#small").select_option("include")
    page.get_by_role("listitem").filter(has_text="m/gone.jpg").get_by_role("button", name="Remove").click()
    saved = "4 choices: 2 included, 2 excluded. Saved in params.yaml. Next, run dvc repro to apply 3 changes."
    expect(status).to_have_text(saved)
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(status).to_have_text(saved)
    expect(page.get_by_role("listitem")).to_have_count(0)

    assert rerun(collection, params) == {"m/twin.jpg", "m/#small: 'x'.jpg", "m/册-leaf-2.jpg"}
    page.reload()
    expect(status).to_have_text("4 choices: 2 included, 2 excluded. Each choice is saved as you make it.")
    page.get_by_role("button", name="chosen 4").click()
    expect(page.locator("article select")).to_have_count(5)  # with the twin's merged copy

    params.write_text("dedupe: [")
    page.get_by_label("Choice for m/twin.jpg").select_option("exclude")
    expect(status).to_contain_text("is not valid YAML")
    expect(page.get_by_role("button", name="Save choices")).to_be_visible()
    assert params.read_text() == "dedupe: ["


def test_opened_as_a_file_the_page_keeps_choices_and_saves_them_as_a_download(collection, params, page, tmp_path):
    collection.replace("m", {"a.jpg": 0, "b.jpg": 1}).select()
    page.goto((collection.out / "review.html").as_uri())
    page.get_by_label("Choice for m/a.jpg").select_option("exclude")
    page.reload()
    expect(page.get_by_label("Choice for m/a.jpg")).to_have_value("exclude")
    expect(page.get_by_role("status")).to_have_text("1 choice: 0 included, 1 excluded. Not saved yet.")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save choices").click()
    expect(page.get_by_role("status")).to_contain_text(f"cldiff review ~/Downloads/{download.value.suggested_filename}")
    subprocess.run([*CLDIFF, "review", download.value.path()], cwd=tmp_path, check=True)
    assert rerun(collection, params) == {"m/b.jpg"}
    page.reload()
    expect(page.get_by_role("button", name="Save choices")).to_be_hidden()


def test_saving_changes_only_the_two_lists(params):
    before = params.read_text("utf-8")
    entries = ["m/山: #1.jpg@0123456789ab", "123", "true"]
    assert save(changes(exclude=dict.fromkeys(entries, True)), params) == {"include": [], "exclude": entries}
    assert config.load(params).dedupe.exclude == tuple(entries)
    save(changes(exclude=dict.fromkeys(entries, False)), params)
    assert params.read_text("utf-8") == before
    for text in (b"", b"[]", b'{"format": 2, "include": {}, "exclude": {}}', changes(include={"a": "yes"})):
        with pytest.raises(CLDiffError, match="not choices"):
            save(text, params)


@pytest.mark.parametrize(
    "lists",
    [
        "\n  include: [] # 一\n  exclude: [a, 'b'] # 二\n",
        "\n  include: [] # 一\n  exclude:\n    - a\n    - b # 二\n",
        "\r\n  include: [] # 一\r\n  exclude: # 二\r\n  - a\r\n  - b\r\n",
        " {include: [], exclude: [a, b]} # 一 # 二\n",
    ],
)
def test_lists_written_by_hand_keep_their_comments(params, lists):
    params.write_bytes(f"\ufeffdedupe:{lists}\n# 三\nrate: 3e-6\n".encode())
    assert save(changes({"x": True}, {"a": False, "c": True}), params) == {"include": ["x"], "exclude": ["b", "c"]}
    assert all(part in params.read_text("utf-8") for part in ("# 一", "# 二", "\n\n# 三\nrate: 3e-6\n"))
    save(changes({"x": False}, {"b": False, "c": False}), params)
    assert save(changes(), params) == {"include": [], "exclude": []}


def test_lists_that_share_an_anchor_are_left_alone(params):
    params.write_text(text := "dedupe: {include: &none [], exclude: *none}")
    with pytest.raises(CLDiffError, match="without anchors"):
        save(changes(exclude={"a": True}), params)
    assert params.read_text() == text


def test_the_server_answers_only_under_its_secret_path_and_only_with_the_page(collection, params, server):
    collection.select()
    before, root = params.read_bytes(), server.url.removesuffix(server.prefix)
    assert requests.get(server.url).text.startswith("<!doctype html>")
    assert {requests.get(url).status_code for url in (root, f"{server.url}works.jsonl")} == {404}
    assert requests.post(f"{root}/choices", changes(exclude={"base/train": True})).status_code == 404
    assert params.read_bytes() == before


def test_the_command_serves_until_it_is_interrupted(collection, params, tmp_path):
    command = [*CLDIFF, "review", "--no-browser"]
    assert "dvc repro dedupe" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    collection.select()
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "Dataset review" in requests.get(process.stdout.readline().split()[-1]).text
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
