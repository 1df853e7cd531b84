import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from cldiff.collect.drawing import landscape
from cldiff.dataset.select.duplicates import Duplicates, find_duplicates
from cldiff.dataset.select.folder import duplicates_in
from cldiff.dataset.select.survey import MEASURED_BY, survey
from cldiff.errors import CLDiffError
from cldiff.images import reading
from cldiff.images.folders import walk
from cldiff.images.reading import read_srgb, verify
from tests.dataset.collection import as_result
from tests.dataset.copies import KINDS, combined
from tests.dataset.pictures import picture


@pytest.fixture
def find(tmp_path):
    def find(**images):
        for name, image in images.items():
            image.save(tmp_path / f"{name}.jpg", quality=92)
        return find_duplicates(survey({name: tmp_path / f"{name}.jpg" for name in images}, tmp_path)[0])

    return find


@pytest.fixture(scope="module")
def drawn():
    return landscape(0, 0, 400), landscape(0, 5, 400)


CHANGES = KINDS | {
    "tilted": lambda image, _: image.rotate(2, Image.Resampling.BICUBIC),
    "squashed": lambda image, _: image.resize((300, 300)),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_each_kind_of_copy_is_found_and_another_picture_is_not(find, drawn, kind):
    found = find(original=drawn[0], other=drawn[1], copy=CHANGES[kind](drawn[0], np.random.default_rng(0)))
    assert sorted(map(sorted, found.groups)) == [["copy", "original"], ["other"]]
    assert not found.overlaps


@pytest.mark.parametrize("kind", ["reduced", "enlarged", "recompressed", "cropped 10% a side", "mounted", "grey"])
def test_the_copy_that_has_lost_least_is_best(find, drawn, kind):
    changes = KINDS | {
        "reduced": lambda image, _: image.reduce(2),
        "enlarged": lambda image, _: ImageOps.scale(image.reduce(2), 4),
        "grey": lambda image, _: image.convert("L"),
    }
    copy = changes[kind](drawn[0], np.random.default_rng(3))
    assert find(original=drawn[0], copy=copy).groups == [["original", "copy"]]


@pytest.mark.parametrize("side", [320, 160, 80])
def test_different_leaves_on_the_same_patterned_mount_are_not_merged(find, side):
    leaves = {f"leaf{seed}": picture(99, (400, 400)) for seed in range(4)}
    for seed, mount in enumerate(leaves.values()):
        mount.paste(picture(seed, (side, side)), (200 - side // 2,) * 2)
    assert len(find(**leaves).groups) == 4


@pytest.mark.parametrize("way", list(Image.Transpose))
def test_a_cropped_copy_is_found_in_every_turn_and_mirror_image(find, drawn, way):
    copy = drawn[0].crop((20, 10, drawn[0].width - 5, drawn[0].height - 25)).transpose(way)
    assert find(original=drawn[0], copy=copy).groups == [["original", "copy"]]


@pytest.mark.parametrize(("side", "ground"), [(45, "black"), (70, "#0a0a0a"), (70, "white"), (150, "#406080")])
@pytest.mark.parametrize("round_fan", [False, True])
def test_small_paintings_on_one_plain_ground_match_only_their_own_copies(find, drawn, side, ground, round_fan):
    def on_ground(painting):
        image, mask = Image.new("RGB", (600, 400), ground), Image.new("L", (side, side), 0 if round_fan else 255)
        ImageDraw.Draw(mask).ellipse((0, 0, side, side), 255)
        image.paste(painting.resize((side, side)), (300 - side // 2, 200 - side // 2), mask)
        return image

    found = find(a=on_ground(drawn[0]), b=on_ground(drawn[1]), copy=on_ground(drawn[0]).resize((500, 333)))
    assert (sorted(map(sorted, found.groups)), found.overlaps) == ([["a", "copy"], ["b"]], [])


@pytest.mark.parametrize("side", [12, 20, 30])
def test_paintings_too_small_to_compare_are_not_copies(find, drawn, side):
    images = {name: Image.new("RGB", (600, 400)) for name in "ab"}
    for image, painting in zip(images.values(), drawn, strict=True):
        ImageDraw.Draw(mask := Image.new("L", (side, side))).ellipse((0, 0, side, side), 255)
        image.paste(painting.resize((side, side)), (290, 190), mask)
    assert find(**images) == Duplicates([["a"], ["b"]], [])


def test_files_of_several_pages_are_copies_only_page_for_page(tmp_path):
    blank = Image.new("RGB", (320, 256), "white")
    files = {"a": (0, 1), "same": (0, 1), "other": (0, 2), "longer": (0, 1, 3), "first": (0,), "second": (1,)}
    for name, seeds in (files | {"insert": (4, None), "same-insert": (4, None)}).items():
        first, *rest = (blank if seed is None else picture(seed) for seed in seeds)
        first.save(tmp_path / f"{name}.tif", save_all=True, append_images=rest, description=name)
    groups, problems = duplicates_in(tmp_path)
    assert ([[path.stem for path in sorted(group)] for group in sorted(map(sorted, groups))], problems) == (
        [["a", "same"], ["insert", "same-insert"]],
        {},
    )


def test_a_result_of_cldiff_is_never_the_best_copy(tmp_path):
    (tmp_path / "result.jpg").write_bytes(as_result(picture(0, (640, 512))))
    picture(0, (640, 512)).reduce(2).save(tmp_path / "scan.png")
    assert duplicates_in(tmp_path)[0] == [[tmp_path / "scan.png", tmp_path / "result.jpg"]]


def test_the_reference_cases(reference):
    found = {folder.name: len(duplicates_in(folder)[0]) for folder in (reference / "cases/duplicates").iterdir()}
    assert found == {"plain-ground": 0, "pages": 0, "turned": 1}


def test_files_are_refused_exactly_as_the_reader_refuses_them(reference):
    folder, refused = reference / "cases/files", set()
    for path in walk(folder).images:
        try:
            verify(path)
        except CLDiffError:
            refused.add(path)
    assert folder / "damaged.jpg" in refused
    assert duplicates_in(folder)[1].keys() == refused


def test_the_cache_follows_the_readers_code(tmp_path, monkeypatch):
    assert Path(reading.__file__) in MEASURED_BY
    picture(0).save(file := tmp_path / "a.png")
    monkeypatch.setattr("cldiff.dataset.select.survey.MEASURED_BY", [source := tmp_path / "reader.py"])
    entries = []
    for text in ("one", "one", "two"):
        source.write_text(text)
        entries.append(survey({"a": file}, tmp_path)[0]["a"].thumbnail)
    assert entries[0] == entries[1] != entries[2]


def test_a_detail_is_tied_to_the_whole_but_not_merged(find):
    whole = picture(0, (600, 600))
    found = find(whole=whole, detail=whole.crop((100, 150, 450, 500)))
    assert (len(found.groups), found.overlaps) == (2, [("detail", "whole")])


def test_many_copies_make_one_group(find):
    random = np.random.default_rng(0)
    assert len(find(**{f"copy{n}": KINDS["retoned"](picture(0), random) for n in range(20)}).groups) == 1


def test_blank_and_tiny_images_are_not_merged(find):
    sizes = [(1, 1), (3000, 1), (2, 3000), (300, 300), (300, 300), (70, 64)]
    assert len(find(**{f"i{n}": Image.new("L", size, 40 * n) for n, size in enumerate(sizes)}).groups) == 6


def test_real_paintings_copies_are_found_and_album_leaves_stay_apart(reference, find):
    paths = [*reference.glob("paintings/val/*"), *reference.glob("paintings/train/shitao-d011490-*")]
    random, images = np.random.default_rng(0), {}
    for path in sorted(paths):
        images[path.stem] = Image.fromarray(read_srgb(path))
        images[f"{path.stem}-copy"] = combined(images[path.stem], random)
    assert sorted(map(sorted, find(**images).groups)) == sorted([path.stem, f"{path.stem}-copy"] for path in paths)


def test_the_command_lists_groups_best_first_and_names_unreadable_files(tmp_path):
    best = tmp_path / "山水 [1].PNG"
    small, same = tmp_path / "sub" / "a.jpg", tmp_path / "sub" / os.fsdecode(b"b\xff.jpg")
    small.parent.mkdir()
    picture(0).save(best)
    picture(0).reduce(2).save(small)
    same.write_bytes(small.read_bytes())
    picture(1).save(tmp_path / "other.webp")
    (tmp_path / "bad.jpg").write_text("<html>")
    (tmp_path / "gone.jpg").symlink_to("nowhere")
    (tmp_path / "notes.txt").write_text("not a picture")
    (tmp_path / "._other.webp").write_text("a resource fork")
    command = [sys.executable, "-c", "from cldiff.cli import main; main()", "dedupe", tmp_path]
    result = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    assert json.loads(result.stdout) == [[str(best), str(small), str(same)]]
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [
        f"Skipped {tmp_path / name}" for name in ("bad.jpg", "gone.jpg")
    ]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert text.startswith(f"best  {best}\ncopy  {small}\n")
    assert text.endswith("Groups of duplicates: 1. Spare copies: 2.\n")


def test_an_empty_folder_has_no_groups_and_a_missing_one_is_an_error(tmp_path):
    assert duplicates_in(tmp_path) == ([], {})
    with pytest.raises(CLDiffError, match="is not a folder"):
        duplicates_in(tmp_path / "missing")
