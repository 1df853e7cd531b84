"""Folders, reruns and bad files."""

import os
import re
import resource
import shutil
import sys
import time
from collections import namedtuple

import pytest

from cldiff import CLDiffError, Upscaler
from cldiff.files import read_json
from cldiff.images.writing import Encoding
from cldiff.upscale.batch import UpscaleBatch
from cldiff.upscale.job import Options
from cldiff.upscale.pages import iiif
from tests.upscale.helpers import Nearest, distance, doubled, listing, made, noise, pil, refused, run, save, smooth

UNDECODABLE = os.fsdecode(b"\xcb\xae\xc9") if sys.platform == "linux" else "水"  # macOS refuses such a name.


def test_a_nested_folder_with_awkward_names_and_litter(tmp_path):
    scans = tmp_path / "scans [1]"
    names = [
        "a.jpg",
        "a.png",
        "a.jpg.png",
        "卷一/富春 山居.JPG",
        "卷一/b[Q=1].png",
        "line\nbreak.png",
        f"{UNDECODABLE}.png",
    ]
    for seed, name in enumerate(names):
        save(scans / name, noise(6, 5, 3, seed=seed))
    for name in (".DS_Store", "._a.jpg", "Thumbs.db", "notes.txt", "卷一/.hidden.png"):
        (scans / name).write_bytes(b"\0\5\x16\7")
    (scans / "卷一/loop").symlink_to(scans)
    outcomes = run(scans, tmp_path / "out [2]")
    assert list(outcomes) == ["made"]
    assert all(line.isprintable() for line in outcomes["made"])
    assert listing(tmp_path / "out [2]") == sorted(f"{name}.x2.png" for name in names)
    for name in names:
        assert distance(pil(tmp_path / f"out [2]/{name}.x2.png"), doubled(pil(scans / name))) == 0
    assert list(run(scans, tmp_path / "out [2]")) == ["skipped"]
    assert list(run(scans, tmp_path / f"{UNDECODABLE} [3]", format="iiif")) == ["made", "remark"]


def test_inputs_of_one_name_keep_the_folders_that_tell_them_apart(tmp_path):
    inputs = [save(tmp_path / name) for name in ("one/leaves/1.png", "two/leaves/1.png", "two/leaves/2.png")]
    run([*inputs, inputs[0]], tmp_path / "files")
    assert listing(tmp_path / "files") == ["2.png.x2.png", "one/leaves/1.png.x2.png", "two/leaves/1.png.x2.png"]
    run([tmp_path / "one/leaves", tmp_path / "two/leaves"], tmp_path / "folders")
    assert len(listing(tmp_path / "folders")) == 3


@pytest.mark.parametrize("options", [{"compare": True}, {"format": "iiif"}])
@pytest.mark.parametrize("out", [".", "large"])
def test_results_in_the_input_folder_are_not_enlarged_again(tmp_path, out, options):
    save(tmp_path / "a.png")
    run(tmp_path, tmp_path / out, **options)
    before = listing(tmp_path)
    assert [(kind, len(lines)) for kind, lines in run(tmp_path, tmp_path / out, **options).items()] == [("skipped", 1)]
    assert listing(tmp_path) == before
    assert len(run(tmp_path, tmp_path / "elsewhere")["made"]) == 1


@pytest.mark.parametrize("name", ["b.png", "b.tif", "b.jpg", "b.webp"])
def test_a_rerun_skips_only_what_is_the_same(tmp_path, name):
    source, method = save(tmp_path / "a.png"), Nearest()
    result = made(source, name)
    assert list(run(source, result, method, texture=0.5, overwrite=True)) == ["skipped"]
    assert not method.windows
    assert "with another texture and seed; pass --overwrite" in refused(source, name, seed=1, texture=0)
    save(source, smooth(8, 8))
    assert "before it changed" in refused(source, name)
    assert pil(made(source, name, overwrite=True)).size == (16, 16)


def test_other_files_need_overwrite_and_inputs_are_never_replaced(tmp_path):
    source, other = save(tmp_path / "a.png"), save(tmp_path / "a.png.x2.png", noise(3, 3))
    (tmp_path / "soft.png").symlink_to(source)
    (tmp_path / "hard.png").hardlink_to(source)
    contents = source.read_bytes(), other.read_bytes()
    for name in ("a.png", "soft.png", "hard.png"):
        assert "is an input" in refused(source, name, overwrite=True)
    assert "exists; pass --overwrite" in refused(source, other.name)
    assert "is an input" in run([source, other], tmp_path, overwrite=True)["failed"][0]
    assert (source.read_bytes(), other.read_bytes()) == contents
    (tmp_path / "mine.iiif").mkdir()
    assert "not one of CLDiff's" in refused(source, "mine.iiif", overwrite=True)


def test_two_inputs_that_the_file_system_sends_to_one_name(tmp_path):
    inputs = [save(tmp_path / f"in/{name}/1.png", noise(4, 4, seed=seed)) for seed, name in enumerate("ab")]
    (tmp_path / "out/a").mkdir(parents=True)
    (tmp_path / "out/b").symlink_to("a")  # As B leads to b on a disk that ignores case.
    assert "already the result of another input" in run(tmp_path / "in", tmp_path / "out", overwrite=True)["failed"][0]
    assert distance(pil(tmp_path / "out/a/1.png.x2.png"), doubled(pil(inputs[0]))) == 0


def test_of_two_commands_that_write_one_result_the_second_fails(tmp_path):
    first, second = (save(tmp_path / f"{seed}.png", noise(4, 4, seed=seed)) for seed in (1, 2))
    out, rival = tmp_path / "out.png", []

    class Interrupted(Nearest):
        def enlarge(self, low, **settings):
            rival.append(run(second, out, overwrite=True))
            return super().enlarge(low, **settings)

    late = UpscaleBatch(Upscaler(Nearest()), [second], out, Options(overwrite=True), time.time() - 2)
    made(first, out.name, Interrupted(), overwrite=True)
    assert "another command is making" in rival[0]["failed"][0]
    assert [(each.kind, "another command wrote" in each.text) for each in late.run(print)] == [("failed", True)]
    assert distance(pil(out), doubled(pil(first))) == 0


@pytest.mark.parametrize("share", [0.1, 0.49])
def test_cancelling_leaves_no_partial_file(tmp_path, share):
    class Cancelled(Exception):
        pass

    def report(done):
        if done > share:
            raise Cancelled

    source, options = save(tmp_path / "a.png", noise(70, 70, 3)), Options(compare=True)
    with pytest.raises(Cancelled):
        list(UpscaleBatch(Upscaler(Nearest(), tile=16), [source], tmp_path / "b.png", options).run(report))
    assert listing(tmp_path) == ["a.png", "b.png"][: 1 + (share > 0.3)]


def test_a_site_never_names_localhost_silently_and_takes_its_address_later(tmp_path):
    sources, out = [save(tmp_path / name) for name in ("a.png", "山 水.png")], tmp_path / "out"
    (remark,) = run(sources, out, format="iiif")["remark"]
    assert "localhost" in remark and "--iiif-url" in remark
    assert list(run(sources, out, format="iiif", iiif_url="https://museum.example/画/")) == ["skipped"]
    address = read_json(out / "山 水.png.x2.iiif/info.json")["id"]
    assert address == "https://museum.example/%E7%94%BB/%E5%B1%B1%20%E6%B0%B4.png.x2.iiif"


def test_a_file_that_is_cut_short_is_refused_before_the_model_runs(tmp_path):
    source = save(tmp_path / "a.jpg", noise(200, 200, 3))
    os.truncate(source, source.stat().st_size * 9 // 10)
    assert "cut short" in refused(source, "b.png")


def test_a_bad_file_does_not_stop_the_rest(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.png").write_text("<html>404</html>")
    os.mkfifo(tmp_path / "pipe.tif")
    (tmp_path / "gone.png").symlink_to("nowhere")
    save(tmp_path / "z.png")
    outcomes = run(tmp_path, tmp_path / "out")
    causes = {
        "empty.jpg": "empty",
        "gone.png": "No such file",
        "pipe.tif": "regular",
        "text.png": "it is not",
    }
    for line, (name, cause) in zip(outcomes["failed"], causes.items(), strict=True):
        assert line.startswith(f"{tmp_path / name}: ") and cause in line
    assert listing(tmp_path / "out") == ["z.png.x2.png"]


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    assert "65,500 a side" in refused(save(tmp_path / "a.png", noise(1, 32751)), "b.jpg")
    assert "16,383 a side" in refused(save(tmp_path / "a.png", noise(8192, 1)), "b.webp")
    assert "cannot hold its uint16" in refused(save(tmp_path / "a.png", noise(4, 4, dtype="uint16")), "b.webp")
    assert "transparency" in refused(save(tmp_path / "a.png", noise(4, 4, 4)), "b.jpg")


def test_too_little_disk_is_refused_and_so_is_a_folder_that_cannot_be_made(tmp_path, monkeypatch):
    source = save(tmp_path / "a.png")
    assert "Not a directory" in run(source, source / "sub/out")["failed"][0]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    assert "of disk" in refused(source, "b.png")


@pytest.mark.parametrize("name", ["b.png", "b.tif", "b.jpg", "b.webp", "b.iiif"])
@pytest.mark.parametrize("moment", ["decoding", "enlarging", "encoding"])
def test_a_disk_that_fills_leaves_the_old_result_and_nothing_else(tmp_path, monkeypatch, name, moment):
    source, limits = save(tmp_path / "a.png", noise(60, 60, 3)), resource.getrlimit(resource.RLIMIT_FSIZE)
    writer = (iiif, "write") if name.endswith("iiif") else (Encoding, "save")
    encode = getattr(*writer)
    made(source, name)
    before = {path: (tmp_path / path).read_bytes() for path in listing(tmp_path)}

    def fill(room):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

    try:
        if moment == "encoding":
            monkeypatch.setattr(*writer, lambda *given, **named: (fill(5000), encode(*given, **named)))
        else:
            fill(5000 if moment == "decoding" else 20_000)
        outcomes = run(source, tmp_path / name, seed=1, overwrite=True)
    finally:
        fill(limits[0])
    assert re.search("File too large|not written: write error", outcomes["failed"][0])
    assert {path: (tmp_path / path).read_bytes() for path in listing(tmp_path)} == before


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("b.png", {}, "OUT must be a folder"),
        ("b.bmp", {}, "OUT must be a folder, or"),
        ("b.png", {"format": "jpeg"}, "ends in .jpg"),
        ("out", {"quality": 80}, "--quality is for"),
        ("out", {"format": "iiif", "compare": True}, "--compare needs"),
        ("out", {"format": "iiif", "iiif_url": "museum.example"}, "--iiif-url must be"),
        ("out", {}, "no images"),
    ],
)
def test_requests_that_make_no_sense(tmp_path, out, options, message):
    with pytest.raises(CLDiffError, match=message):
        run(tmp_path, tmp_path / out, **options)
