from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from cldiff import CLDiffError
from cldiff.dataset.pairs import degrade
from cldiff.dataset.pairs.stage import PairSettings, make_pairs
from cldiff.dataset.tiles.augment import AugmentSettings, augment, cut, training_tiles
from cldiff.dataset.tiles.filter import fault
from cldiff.dataset.tiles.scan import open_scan
from cldiff.dataset.tiles.seals import red_ink, seal_square
from cldiff.dataset.tiles.store import read_index, read_png
from cldiff.files import sha256, write_json, write_jsonl

SETTINGS = AugmentSettings(tile=64, tiles=100, native=0.4, bold=0, held_out=96, seed=0)


def paper(colour, shape=(128, 128), grain=6):
    return np.random.default_rng(0).normal(colour, grain, (*shape, 3)).clip(0, 255).astype(np.uint8)


def works(folder, **images):
    rows = []
    for split, pixels in images.items():
        Image.fromarray(pixels).save(path := folder / f"{split}.png")
        rows.append({"name": split, "work": split, "split": split, "path": str(path), "sha256": sha256(path)})
    write_jsonl(folder / "works.jsonl", rows)
    return folder


def test_tiles_come_from_training_works_and_truths_are_untouched_centres(tmp_path):
    val, test = paper((50, 60, 200), (200, 120)), paper((50, 200, 60), (70, 300))
    source = works(tmp_path, train=paper((200, 60, 50), (200, 200)), val=val, test=test)
    augment(SETTINGS, source, tmp_path / "tiles")
    tiles = np.load(tmp_path / "tiles/train.npy")
    assert tiles.shape == (20, 64, 64, 3)
    assert (tiles.mean((1, 2)).argmax(1) == 0).mean() > 0.85  # red, but for the odd one made grey
    assert len({tile.tobytes() for tile in tiles}) == 20
    assert np.array_equal(read_png(tmp_path / "tiles/val/val.png"), val[52:148, 12:108])
    assert np.array_equal(read_png(tmp_path / "tiles/test/test.png"), test[1:69, 102:198])

    versions = []
    for seed in (0, 1):
        augment(replace(SETTINGS, seed=seed), source, tmp_path / "again")
        versions.append(read_index(tmp_path / "again/tiles.json")["version"])
    assert versions[0] == read_index(tmp_path / "tiles/tiles.json")["version"] != versions[1]

    make_pairs(PairSettings(degraded=2, seed=0), 4, tmp_path / "tiles", tmp_path / "pairs")
    low = np.load(tmp_path / "pairs/low.npy")
    assert low.shape == (20, 3, 16, 16, 3)
    assert np.array_equal(low[7, 0], degrade.reduce(tiles[7], 4))
    assert 0.3 < np.abs(low[:, 1:] - low[:, :1].astype(int)).mean() < 4
    assert read_png(tmp_path / "pairs/test/scan/test.png").shape == (17, 24, 3)


def test_bold_changes_its_share_of_the_training_tiles_and_no_truth(tmp_path):
    source = works(tmp_path, train=paper((200, 180, 150), (400, 400)), val=paper(120))
    for name, bold in (("plain", 0), ("bold", 0.5)):
        augment(replace(SETTINGS, bold=bold), source, tmp_path / name)
    plain, bold = (np.load(tmp_path / name / "train.npy") for name in ("plain", "bold"))
    changed = (plain != bold).any((1, 2, 3))
    assert 0.3 < changed.mean() < 0.7
    assert np.median(bold[changed].std((1, 2)) / plain[changed].std((1, 2))) > 1.5
    assert sha256(tmp_path / "plain/val/val.png") == sha256(tmp_path / "bold/val/val.png")


def test_a_collection_without_a_usable_tile_says_why(tmp_path):
    with pytest.raises(CLDiffError, match=r"no usable tile.*blank"):
        augment(SETTINGS, works(tmp_path, train=paper(255, grain=0)), tmp_path / "tiles")


def test_turned_crops_have_no_empty_corners():
    random, white = np.random.default_rng(0), np.full((130, 200, 3), 255, np.uint8)
    assert all(np.asarray(cut(white, 64, 0, random)).min() == 255 for _ in range(200))


def test_what_is_not_painting_is_told_from_paper_and_seals():
    tan = (190, 165, 120)

    def beside_paper(colours, grain):
        patches = np.hstack([paper(colour, (32, 128 // len(colours)), grain) for colour in colours])
        return np.vstack([patches, paper(tan, (96, 128))])

    assert fault(paper(tan)) is None
    assert fault(beside_paper([(190, 40, 30)], 2)) is None
    assert fault(paper(tan, grain=0.5)) == "blank"
    assert fault(beside_paper([(128, 128, 128)], 0.6)) == "backdrop"
    assert fault(beside_paper([(250, 240, 225)], 0)) == "backdrop"
    assert fault(beside_paper([(200, 30, 50), (30, 160, 60), (20, 60, 190), (230, 210, 30)], 2)) == "colour chart"
    assert fault(beside_paper([20, 90, 160, 230], 2)) == "colour chart"


def test_a_later_dataset_format_is_named(tmp_path):
    write_json(tmp_path / "tiles.json", {"format": 2})
    with pytest.raises(CLDiffError, match="format 2"):
        read_index(tmp_path / "tiles.json")


def sealed():
    pixels = np.random.default_rng(0).integers(150, 190, (700, 900, 1), np.uint8).repeat(3, 2)
    pixels[500:560:2, 700:760] = (190, 40, 30)
    return pixels


def test_tiles_are_drawn_around_seals():
    def with_red(share):
        settings = AugmentSettings(
            tile=64, tiles=60, native=0.5, bold=0, held_out=64, seed=0, seals=share, recoloured=0
        )
        tiles, _ = training_tiles(sealed(), settings, np.random.default_rng(0))
        return np.mean((tiles[..., 0].astype(int) - tiles[..., 1] > 45).any((1, 2)))

    assert with_red(0) < 0.15 and with_red(1) > 0.6


def test_the_seal_square_holds_the_most_red_ink():
    assert red_ink(seal_square(sealed())).sum() == 30 * 60
    assert seal_square(sealed()[:520]) is None


def test_a_scan_on_disk_gives_the_tiles_of_one_in_memory(tmp_path, monkeypatch):
    Image.fromarray(sealed()).save(tmp_path / "a.png")
    monkeypatch.setattr("cldiff.dataset.tiles.scan.WHOLE_PIXELS", 0)
    settings = AugmentSettings(tile=64, tiles=20, native=0.5, bold=0.2, held_out=64, seed=0, recoloured=0.5)
    with open_scan(tmp_path / "a.png", tmp_path) as scan:
        ours, theirs = (training_tiles(each, settings, np.random.default_rng(0))[0] for each in (scan, sealed()))
    assert len(ours) and np.array_equal(ours, theirs)
