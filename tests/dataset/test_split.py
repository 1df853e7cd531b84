import shutil
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cldiff.dataset.select.fingerprint import LANDMARK
from cldiff.dataset.select.grouping import find_works
from cldiff.dataset.select.ledger import Ledger
from cldiff.dataset.select.originals import Original
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.dataset.select.split import split
from cldiff.dataset.select.survey import Scan
from cldiff.errors import CLDiffError
from cldiff.files import read_jsonl, write_jsonl
from tests.dataset.collection import DEFAULTS, Collection
from tests.dataset.copies import cropped_fully, mirrored
from tests.dataset.pictures import picture


@pytest.fixture
def collection(tmp_path):
    return Collection(tmp_path).add_one_work_a_side()


def original(digest, work_id, stated=None, seen=False):
    scan = Scan(1, 1, 1, 1, np.empty(0, LANDMARK))
    return Original(None, str(digest), str(work_id), stated, {}, scan, seen_by_shipped=seen)


def run(originals, ledger, **settings):
    works = find_works(originals, [], ledger)
    notices = split(DedupeSettings(**DEFAULTS | settings), works, ledger)
    return {one.sha256: one.split for one in originals}, len(works), notices


def numbered(pictures):
    return [original(digest, f"scans:{number:02}.jpg") for number, digest in enumerate(pictures, 1)]


def test_the_shares_follow_the_settings():
    sides = run([original(n, n) for n in range(2000)], Ledger())[0]
    shares = {side: count / 2000 for side, count in Counter(sides.values()).items()}
    assert shares == pytest.approx({"train": 0.85, "val": 0.05, "test": 0.1}, abs=0.02)


@pytest.mark.parametrize(("works", "val", "test"), [(3, 1, 1), (5, 1, 1), (6, 1, 2), (12, 2, 3), (18, 3, 5)])
def test_a_small_collection_holds_out_enough_works(works, val, test):
    sides = run(numbered(range(works)), Ledger(), val=1e-9, test=1e-9)[0]
    assert Counter(sides.values()) == {"train": works - val - test, "val": val, "test": test}


SIDE = st.sampled_from([None, None, "train", "val", "test"])


@given(st.lists(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12), SIDE), max_size=8), min_size=2, max_size=6))
def test_in_any_history_a_work_has_one_side_and_nothing_trained_on_is_held_out(history):
    ledger, trained = Ledger(), set()
    for images in history:
        rows = [(f"image {n}", f"work {work}" if work % 2 else f"{work}.jpg", side) for n, work, side in images]
        rows += [(side, side, side) for side in ("train", "val", "test")]
        originals, known = [original(*row) for row in rows], set(ledger.scans)
        first = run(originals, ledger, val=0.3, test=0.3)[0]
        sides = {(name, one.split) for one in originals for name in (one.sha256, one.work_id)}
        assert len(sides) == len(dict(sides))
        for one in originals:
            new_leaf = one.sha256 not in known and one.work_id.startswith("work") and one.work_id in trained
            assert one.split == "train" or not (one.sha256 in trained or new_leaf)
        trained |= {name for name, side in sides if side == "train"}
        assert run([original(*row) for row in rows], ledger)[0] == first


@pytest.mark.parametrize("pattern", ["scans:{:02}.jpg", "scans:{}"], ids=["file names", "a table's ids"])
def test_renumbering_fuses_nothing_and_holds_out_nothing_trained_on(pattern):
    def renumber(pictures):
        return run([original(digest, pattern.format(number)) for number, digest in enumerate(pictures, 1)], ledger)

    ledger, pictures = Ledger(), [f"picture {n}" for n in range(40)]
    first = renumber(pictures)[0]
    del pictures[20]
    assert renumber(pictures)[1] == 39
    sides, works, _ = renumber(["new", *pictures])
    assert works == 40
    moved = [digest for digest in pictures if sides[digest] != first[digest]]
    # A stated id that passes from a departed training image to another picture takes it to train.
    assert all(sides[digest] == "train" for digest in moved)
    assert len(moved) <= (0 if pattern.endswith(".jpg") else 2)


def test_a_fused_record_is_mended(tmp_path):
    collection = Collection(tmp_path).replace("scans", {f"{n}.jpg": n for n in range(8)})
    first = {row["sha256"]: row["split"] for row in collection.select().values()}
    header, *rows = read_jsonl(collection.ledger)
    trained = [row for row in rows if row["split"] == "train"]
    fused = [row | {"work": following["work"]} for row, following in pairwise(trained)]
    write_jsonl(collection.ledger, [header, *rows, *fused])
    kept = collection.select().values()
    assert len({row["work"] for row in kept}) == 8
    assert {row["sha256"]: row["split"] for row in kept} == first
    assert read_jsonl(collection.ledger) == [header, *rows]


@pytest.mark.parametrize(
    ("works", "deleted", "left", "notice"),
    [
        (8, "val", {"train": 5, "val": 1, "test": 1}, "is in val, not test: val had no work left"),
        (5, "val", {"train": 3, "test": 1}, "No work is free for val"),
        (5, "test", {"train": 3, "test": 1}, "is in test, not val: test had no work left"),
    ],
)
def test_the_run_carries_on_when_a_held_out_side_is_deleted(works, deleted, left, notice):
    ledger, shares = Ledger(), {"val": 1e-9, "test": 1e-9}
    first = run(numbered(range(works)), ledger, **shares)[0]
    rest = [digest for digest, side in first.items() if side != deleted]
    sides, _, notices = run(numbered(rest), ledger, **shares)
    assert Counter(sides.values()) == left
    assert all(sides[digest] == "train" for digest in rest if first[digest] == "train")
    assert notice in notices[-1]
    assert run(numbered(rest), ledger, **shares)[0] == sides
    assert set(run(numbered([*rest, "new"]), ledger, **shares)[0].values()) == {"train", "val", "test"}


def test_a_collection_too_small_says_why_and_leaves_the_page(tmp_path):
    collection = Collection(tmp_path).replace(
        "m", {"a-leaf-1.jpg": 0, "a-leaf-2.jpg": 1, "b.jpg": picture(3, (99, 99))}
    )
    with pytest.raises(CLDiffError, match=r"No work is free for test; the collection has 1\..*table.*too small: 1"):
        collection.select()
    assert not collection.ledger.exists()
    assert "No work is free for test" in (collection.out / "review.html").read_text("utf-8")
    collection.add("m/scroll", 2)
    collection.add("m/fan", 4)
    sides = collection.sides()
    assert set(sides.values()) == {"train", "val", "test"}
    assert sides["m/a-leaf-1.jpg"] == sides["m/a-leaf-2.jpg"]


def test_a_new_leaf_follows_an_album_that_has_left(collection):
    collection.add("a/x-leaf-1.jpg", 0, work="a:x-leaf-1.jpg", split="train")
    collection.add("a/old.jpg", 1, work="a:old.jpg", split="train")
    collection.select()
    collection.rows["a"] = []
    collection.add("a/x-leaf-2.jpg", 2, work="a:x-leaf-2.jpg", split="test")
    collection.add("a/old.jpg", 3, work="a:old.jpg", split="test")
    sides = collection.sides()
    assert (sides["a/x-leaf-2.jpg"], sides["a/old.jpg"]) == ("train", "test")


def test_works_that_the_shipped_models_have_not_seen_are_held_out_first():
    ledger = Ledger()
    seen = [original(n, n, seen=True) for n in range(40)]
    first = run(seen, ledger)[0]
    unseen = [original(f"new {n}", f"new {n}") for n in range(8)]
    sides = run(seen + unseen, ledger)[0]
    assert first.items() <= sides.items()
    assert Counter(one.split for one in unseen) == {"test": 5, "val": 3}
    unseen += [original(f"more {n}", f"more {n}") for n in range(12)]
    run(seen + unseen, Ledger())
    assert {one.split for one in seen} == {"train"}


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
    collection.add("b/copy", cropped_fully(picture(0), None).rotate(90, expand=True), split="test")
    collection.add("b/other", 1, split="test")
    sides = collection.sides(without=["a"])
    assert (sides["b/copy"], sides["b/other"]) == ("train", "test")


def test_a_held_out_file_is_not_replaced_by_a_better_copy(collection):
    collection.add("a/stated", picture(0, (600, 600)).reduce(2), split="test")
    collection.add("a/larger", picture(0, (600, 600)))
    sides = collection.sides()
    assert sides["a/stated"] == "test"
    assert "a/larger" not in sides


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 9}', "has format 9"), ("", "damaged"), ("<<<<<<< HEAD", "damaged")]
)
def test_a_record_that_cannot_be_read_is_left_alone(collection, text, message):
    collection.ledger.write_text(text)
    with pytest.raises(CLDiffError, match=message):
        collection.select()
    assert collection.ledger.read_text() == text
