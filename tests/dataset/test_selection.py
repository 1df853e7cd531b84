import csv
import shutil

import pytest

from cldiff import config
from cldiff.collect.drawing import landscape
from tests.dataset.collection import Collection, as_result, extras
from tests.dataset.pictures import picture


@pytest.fixture
def collection(tmp_path):
    return Collection(tmp_path).add_one_work_a_side()


@pytest.fixture
def defaults(request):
    settings = config.load(request.config.rootpath / "params.yaml").dedupe
    return {"min_side": settings.min_side, "min_sharpness": settings.min_sharpness}


def test_the_lists_override_filters_and_merges(collection):
    collection.add("m/best", 0)
    collection.add("m/copy", picture(0).reduce(2))
    collection.add("m/small", picture(1, (300, 100)))
    collection.add("m/leaf1", 2, work="album")
    collection.add("m/leaf2", 3, work="album")
    assert extras(collection.select(include=("m/small", "m/copy"), exclude=("album",))) == {
        "m/best",
        "m/copy",
        "m/small",
    }
    assert extras(collection.select(exclude=("m/best", "album"))) == set()
    assert extras(collection.select(include=("m/copy",), exclude=("m/best", "album"))) == {"m/copy"}


def test_an_entry_that_names_nothing_is_a_warning(collection):
    collection.add("m/best", 0)
    assert extras(collection.select(exclude=("m/bets",))) == {"m/best"}
    assert "WARNING: dedupe.exclude: 'm/bets' names no image" in collection.summary


def test_an_identical_file_is_included_when_it_is_named(collection):
    collection.replace("m", {"a.jpg": 0, "b.jpg": 0})
    digest = collection.rows["m"][0]["sha256"]
    assert extras(collection.select(include=("m/b.jpg",))) == {"m/b.jpg"}
    assert extras(collection.select(include=(f"m/b.jpg@{digest[:12]}",))) == {"m/b.jpg"}
    assert extras(collection.select(include=("m/a.jpg", "m/b.jpg"))) == {"m/a.jpg", "m/b.jpg"}
    assert extras(collection.select(include=(digest,))) == {"m/a.jpg"}


def test_a_choice_made_on_the_page_follows_its_picture_through_renaming(collection):
    entry = f"m/1.jpg@{collection.replace('m', {'1.jpg': 0}).rows['m'][0]['sha256'][:12]}"
    assert extras(collection.replace("m", {"1.jpg": 5, "2.jpg": 0}).select(exclude=(entry,))) == {"m/1.jpg"}


def test_a_result_of_cldiff_is_never_an_original(collection):
    large = picture(0, (640, 512))
    collection.replace(
        "m", {"scan.jpg": large.reduce(2), "x2.jpg": as_result(large), "lone.jpg": as_result(picture(1))}
    )
    assert extras(collection.select()) == {"m/scan.jpg"}
    assert extras(collection.select(include=("m/x2.jpg", "m/lone.jpg"))) == {"m/scan.jpg"}
    assert extras(collection.select(exclude=("m/x2.jpg",))) == {"m/scan.jpg"}


def test_credits_cover_the_kept_images_and_hold_no_formula(collection):
    collection.add("m/1", 0, title='=HYPERLINK("x")', artist="石濤,\n1642", date=" -200", rights="@CC0")
    kept = collection.select()
    with (collection.out / "credits.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == [row["name"] for row in kept.values()]
    cells = [rows[-1][name] for name in ("title", "artist", "date", "rights")]
    assert cells == ['\'=HYPERLINK("x")', "石濤,\n1642", "' -200", "'@CC0"]


def test_names_are_safe_and_unique_whatever_the_letter_case(collection):
    for seed, name in enumerate(["../A b.JPG", "a/b.png", "a-b_2", "山" * 200]):
        collection.add(f"m/{name}", seed)
    names = {row["name"] for key, row in collection.select().items() if key.startswith("m/")}
    assert names == {"m-a-b", "m-a-b_2", "m-a-b-2", "m-" + "山" * 32}


def test_a_rerun_writes_the_same_bytes_with_or_without_the_cache(collection):
    def written():
        collection.select()
        return {path: path.read_bytes() for path in (collection.ledger, *collection.out.rglob("*.*"))}

    collection.add("m/new", 0)
    first = written()
    assert written() == first
    shutil.rmtree(collection.root / "cache")
    assert written() == first


def test_the_default_filters_keep_the_synthetic_sample(collection, defaults):
    for number in range(2):
        collection.add(f"sample/{number}", landscape(0, number, 640))
    assert len(collection.select(**defaults)) == 5


def test_the_default_filters_keep_every_held_out_reference_painting_on_its_side(reference, collection, defaults):
    paths = [*reference.glob("paintings/val/*"), *reference.glob("paintings/test/*")]
    for path in paths:
        collection.add(f"p/{path.name}", path.read_bytes(), split=path.parent.name)
    sides = collection.sides(**defaults)
    assert paths
    assert [sides.get(f"p/{path.name}") for path in paths] == [path.parent.name for path in paths]
