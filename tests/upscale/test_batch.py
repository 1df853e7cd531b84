"""Folders, reruns and bad files."""

import os
import re
import resource
import shutil
from collections import namedtuple

import pytest
import tifffile
from PIL import Image

from cldiff import CLDiffError
from cldiff.images import png
from cldiff.images.writing import Encoding
from tests.upscale.helpers import Nearest, distance, doubled, listing, made, noise, pil, refused, run, save, smooth


def test_a_nested_folder_with_awkward_names_and_litter(tmp_path):
    scans = tmp_path / "scans [1]"
    names = [
        "a.jpg",
        "a.png",
        "a.jpg.png",
        "卷一/富春 山居.JPG",
        "卷一/b[Q=1].png",
        "line\nbreak.png",
        os.fsdecode(b"\xc9\xbd.png"),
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
    assert list(run(scans, tmp_path / os.fsdecode(b"\xcb\xae [3]"), format="iiif")) == ["made"]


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
    inputs = [save(tmp_path / f"in/{name}/1.png", noise(4, 4, seed=seed)) for seed, name in enumerate("Aa")]
    (tmp_path / "out/A").mkdir(parents=True)
    (tmp_path / "out/a").symlink_to("A")  # As on a disk that ignores case.
    assert "already the result of another input" in run(tmp_path / "in", tmp_path / "out", overwrite=True)["failed"][0]
    assert distance(pil(tmp_path / "out/A/1.png.x2.png"), doubled(pil(inputs[0]))) == 0


@pytest.mark.parametrize("share", [0.001, 0.02, 0.5, 0.97])
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "lzw.tif"])
def test_truncated_files(tmp_path, name, share):
    source = save(tmp_path / name, noise(200, 200, 3), **({"compression": "tiff_lzw"} if "lzw" in name else {}))
    os.truncate(source, int(source.stat().st_size * share))
    assert "cut short" in refused(source, "b.png")


def test_a_jpeg_that_lost_data_is_refused_but_a_merely_odd_one_is_not(tmp_path):
    data = (source := save(tmp_path / "a.jpg", noise(200, 200, 3))).read_bytes()
    expected = doubled(pil(source))
    for lost in (data[:9000] + data[-2:], data[:9000].ljust(len(data), b"\0")):
        source.write_bytes(lost)
        assert "cut short" in refused(source, "b.png")
    source.write_bytes(data[:20] + b"junk" + data[20:] + bytes(1000))
    assert distance(pil(made(source, "b.png")), expected) == 0


def test_a_bad_file_does_not_stop_the_rest(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.png").write_text("<html>404</html>")
    os.mkfifo(tmp_path / "pipe.tif")
    (tmp_path / "gone.png").symlink_to("nowhere")
    save(tmp_path / "old.bmp")
    save(tmp_path / "z.png")
    outcomes = run(tmp_path, tmp_path / "out")
    causes = {
        "empty.jpg": "empty",
        "gone.png": "No such file",
        "old.bmp": "not a JPEG",
        "pipe.tif": "regular",
        "text.png": "not a JPEG",
    }
    for line, (name, cause) in zip(outcomes["failed"], causes.items(), strict=True):
        assert line.startswith(f"{tmp_path / name}: ") and cause in line
    assert listing(tmp_path / "out") == ["z.png.x2.png"]


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_animations_are_refused(tmp_path, name):
    source = save(tmp_path / name, save_all=True, append_images=[Image.fromarray(noise(24, 40, 3))])
    assert "animation of 2 frames" in refused(source, "b.png")


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    assert "65,500 a side" in refused(save(tmp_path / "a.png", noise(1, 32751)), "b.jpg")
    assert "16,383 a side" in refused(save(tmp_path / "a.png", noise(8192, 1)), "b.webp")
    assert "cannot hold its uint16" in refused(save(tmp_path / "a.png", noise(4, 4, dtype="uint16")), "b.webp")
    assert "transparency" in refused(save(tmp_path / "a.png", noise(4, 4, 4)), "b.jpg")
    tifffile.imwrite(tmp_path / "a.tif", noise(4, 4, dtype="int16"))
    assert "unsigned" in refused(tmp_path / "a.tif", "b.tif")
    tifffile.imwrite(tmp_path / "a.tif", noise(8, 8, 6), photometric="rgb", planarconfig="contig")
    assert "6 channels" in refused(tmp_path / "a.tif", "b.tif")


def test_the_pixel_limit_needs_only_the_header(tmp_path):
    data = (source := save(tmp_path / "a.png")).read_bytes()
    source.write_bytes(data[:8] + png.chunk(b"IHDR", 2 * (50_000).to_bytes(4) + data[24:29]) + data[33:])
    assert "over the limit" in refused(source, "b.tif")


def test_too_little_disk_is_refused_and_so_is_a_folder_that_cannot_be_made(tmp_path, monkeypatch):
    source = save(tmp_path / "a.png")
    assert "Not a directory" in run(source, source / "sub/out")["failed"][0]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    assert "of disk" in refused(source, "b.png")


@pytest.mark.parametrize("name", ["b.png", "b.tif", "b.jpg", "b.webp", "b.iiif"])
@pytest.mark.parametrize("moment", ["decoding", "enlarging", "encoding"])
def test_a_disk_that_fills_leaves_the_old_result_and_nothing_else(tmp_path, monkeypatch, name, moment):
    source, limits, encode = (
        save(tmp_path / "a.png", noise(60, 60, 3)),
        resource.getrlimit(resource.RLIMIT_FSIZE),
        Encoding.save,
    )
    made(source, name)
    before = {path: (tmp_path / path).read_bytes() for path in listing(tmp_path)}

    def fill(room):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

    try:
        if moment == "encoding":
            monkeypatch.setattr(Encoding, "save", lambda *arguments: (fill(5000), encode(*arguments)))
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
        ("out", {}, "no images"),
    ],
)
def test_requests_that_make_no_sense(tmp_path, out, options, message):
    with pytest.raises(CLDiffError, match=message):
        run(tmp_path, tmp_path / out, **options)
