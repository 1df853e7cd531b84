"""Paintings that the shipped models were trained on are marked, and no others."""

import numpy as np
from PIL import Image

from cldiff.dataset.select import shipped
from cldiff.files import sha256
from cldiff.images.folders import walk
from cldiff.images.reading import read_srgb
from tests.dataset.collection import Collection
from tests.dataset.copies import combined, cropped_fully, turned
from tests.dataset.pictures import picture


def marked(collection):
    return {key for key, row in collection.select(min_side=64, min_sharpness=0).items() if row.get("seen_by_shipped")}


def test_a_work_is_marked_whole_if_one_image_shows_a_training_painting(tmp_path, monkeypatch):
    monkeypatch.setattr(shipped, "HASHES", tmp_path / "hashes.npz")
    (trained := tmp_path / "trained").mkdir()
    for seed in (0, 1):
        picture(seed).save(trained / f"{seed}.png")
    shipped.write_hashes([trained])
    files = {"same.png": (trained / "0.png").read_bytes(), "x-leaf-1.jpg": cropped_fully(picture(1), None)}
    collection = Collection(tmp_path).add_one_work_a_side().replace("m", files | {"x-leaf-2.jpg": 2, "other.jpg": 3})
    assert marked(collection) == {"m/same.png", "m/x-leaf-1.jpg", "m/x-leaf-2.jpg"}
    assert "seen_by_shipped" not in collection.select()["m/other.jpg"]


def test_the_hashes_are_those_of_the_reference_training_folders(reference):
    paths = [path for folder in ("paintings", "more-paintings") for path in walk(reference / folder / "train").images]
    trained_on = [path for path in paths if not path.name.startswith("emaki-")]  # kept unseen, to measure adapting
    assert shipped.read_hashes().keys() == {shipped.PREFIX + sha256(path) for path in trained_on}


def test_copies_of_real_training_paintings_are_marked_and_validation_paintings_are_not(reference, tmp_path):
    collection, random = Collection(tmp_path).add_one_work_a_side(), np.random.default_rng(0)
    paths = [
        *walk(reference / "paintings/train").images[::20],
        *walk(reference / "more-paintings/train").images[30::80],
    ]
    for path, change in zip(paths, [combined, cropped_fully, turned] * len(paths), strict=False):
        collection.add(f"copy/{path.stem}", change(Image.fromarray(read_srgb(path)), random))
    for path in walk(reference / "paintings/val").images:
        collection.add(f"val/{path.stem}", path.read_bytes())
    assert marked(collection) == {f"copy/{path.stem}" for path in paths}
