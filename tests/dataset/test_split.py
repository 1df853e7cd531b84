import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cldiff.dataset.select.fingerprint import LANDMARK
from cldiff.dataset.select.ledger import Ledger
from cldiff.dataset.select.originals import Original
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.dataset.select.split import split
from cldiff.dataset.select.survey import Scan
from cldiff.errors import CLDiffError
from tests.dataset.collection import DEFAULTS, Collection
from tests.dataset.copies import cropped_fully, mirrored
from tests.dataset.pictures import picture


@pytest.fixture
def collection(tmp_path):
    return Collection(tmp_path).add_one_work_a_side()


def original(digest, work, stated=None):
    return Original(None, str(digest), str(work), stated, {}, Scan(1, 1, 1, 1, np.empty(0, LANDMARK)))


def test_the_shares_follow_the_settings():
    originals = [original(n, n) for n in range(2000)]
    split(DedupeSettings(**DEFAULTS), originals, [], Ledger())
    shares = {side: count / 2000 for side, count in Counter(one.split for one in originals).items()}
    assert shares == pytest.approx({"train": 0.85, "val": 0.05, "test": 0.1}, abs=0.02)


SIDE = st.sampled_from([None, None, "train", "val", "test"])


@given(st.lists(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12), SIDE), max_size=8), min_size=2, max_size=6))
def test_in_any_history_a_work_has_one_side_and_nothing_trained_on_is_held_out(runs):
    ledger, trained = Ledger(), set()
    for run in runs:
        rows = [(f"image {n}", f"work {work}", side) for n, work, side in run]
        rows += [(side, side, side) for side in ("train", "val", "test")]
        originals = [original(*row) for row in rows]
        split(DedupeSettings(**DEFAULTS | {"val": 0.3, "test": 0.3}), originals, [], ledger)
        sides = {(name, one.split) for row, one in zip(rows, originals, strict=True) for name in row[:2]}
        assert len(sides) == len(dict(sides))
        assert all(side == "train" for name, side in sides if name in trained)
        trained |= {name for name, side in sides if side == "train"}


def test_a_collection_too_small_says_how_many_works_it_needs(tmp_path):
    collection = Collection(tmp_path)
    collection.add("m/leaf1", 0, work="album")
    collection.add("m/leaf2", 1, work="album")
    collection.add("m/scroll", 2)
    collection.add("m/small", picture(3, (100, 100)))
    with pytest.raises(CLDiffError, match=r"needs 3 works and has 2\..*too small: 1"):
        collection.select()
    assert not collection.ledger.exists()
    collection.add("m/fan", 4)
    sides = collection.sides()
    assert set(sides.values()) == {"train", "val", "test"}
    assert sides["m/leaf1"] == sides["m/leaf2"]


def test_works_keep_their_sides_as_the_collection_grows_and_the_shares_change(tmp_path):
    collection = Collection(tmp_path)
    for seed in range(4):
        collection.add(f"a/{seed}", seed)
        collection.add(f"b/{seed}", seed + 10)
    first = collection.sides(without=["b"])
    assert first.items() <= collection.sides(val=0.45, test=0.45).items()


def test_a_new_copy_that_links_two_works_takes_both_to_train(collection):
    collection.add("a/trained", 0, split="train")
    collection.add("a/held", 1, split="test")
    assert collection.sides()["a/held"] == "test"
    collection.add("b/one", mirrored(picture(0), None), work="album")
    collection.add("b/two", mirrored(picture(1), None), work="album")
    assert Counter(collection.sides().values()) == {"train": 3, "val": 1, "test": 1}
    assert "a/held is in train, not test" in collection.summary
    assert collection.sides(without=["b"])["a/held"] == "train"


def test_a_copy_of_a_removed_source_stays_in_train_even_if_stated_as_test(collection):
    collection.add("a/trained", 0, split="train")
    collection.select()
    collection.select(without=["a"])
    shutil.rmtree(collection.root / "cache")
    collection.add("b/copy", mirrored(cropped_fully(picture(0), None), None), split="test")
    collection.add("b/other", 1, split="test")
    sides = collection.sides(without=["a"])
    assert (sides["b/copy"], sides["b/other"]) == ("train", "test")


def test_a_held_out_file_is_not_replaced_by_a_better_copy(collection):
    collection.add("a/truth", picture(0, (600, 600)).reduce(2), split="test")
    collection.add("a/larger", picture(0, (600, 600)))
    sides = collection.sides()
    assert sides["a/truth"] == "test"
    assert "a/larger" not in sides


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 9}', "has format 9"), ("", "damaged"), ("<<<<<<< HEAD", "damaged")]
)
def test_a_record_that_cannot_be_read_is_left_alone(collection, text, message):
    collection.ledger.write_text(text)
    with pytest.raises(CLDiffError, match=message):
        collection.select()
    assert collection.ledger.read_text() == text
