import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageOps

from cldiff.collect.drawing import landscape
from cldiff.dataset.select.duplicates import find_duplicates
from cldiff.dataset.select.folder import duplicates_in
from cldiff.dataset.select.survey import survey
from cldiff.errors import CLDiffError
from cldiff.images.reading import read_srgb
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


@pytest.mark.parametrize("side", [320, 160])
def test_different_leaves_on_the_same_patterned_mount_are_not_merged(find, side):
    leaves = {f"leaf{seed}": picture(99, (400, 400)) for seed in range(4)}
    for seed, mount in enumerate(leaves.values()):
        mount.paste(picture(seed, (side, side)), (200 - side // 2,) * 2)
    assert len(find(**leaves).groups) == 4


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
