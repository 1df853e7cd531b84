"""What stays of a collection when its settings, or CLDiff, change."""

import hashlib
import zlib
from dataclasses import dataclass

import pytest

from cldiff.collect import settings
from cldiff.collect.earlier import asks_for_all, stated
from cldiff.files import write_json, write_jsonl
from tests.collect import museums
from tests.collect.servers import Answer, picture
from tests.collect.test_archive import packed
from tests.collect.test_iiif import manifest
from tests.collect.test_views import scroll


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({"rights": "Ours"}, 4),
        ({"split": "train"}, 4),
        ({"tiff": True}, 4),
        ({"limit": None}, 4),
        ({"limit": 9, "views": 9}, 4),
        ({"query": "landscape"}, 4),
        ({"query": "river"}, 2),
        ({"views": 1}, 2),
        ({"limit": 1}, 1),
    ],
)
def test_only_asking_for_something_else_drops_delisted_works(change, count, site, works, images, collect):
    before = {"limit": 4, "views": 2}
    collect(museums.cleveland(site, works) | before)
    for _ in range(2):
        got = collect(museums.cleveland(site, works[:2]) | before | change)
        # The stand-in gives the third object's number to one under copyright, which goes for that reason.
        assert got.images == [image for n, image in enumerate(images[:count]) if n != 2]
        assert {row["split"] for row in got.rows} == {change.get("split")}


def test_a_changed_query_replaces_the_collection_once_it_succeeds(site, works, images, collect):
    collect(museums.cleveland(site, works))
    narrower = museums.cleveland(site, works[:2]) | {"query": "river"}
    site.faults["/cma/artworks/"] = [Answer(500)] * 3
    assert collect(narrower).images == images
    assert collect(narrower).images == images[:2]


def test_new_rights_reach_delisted_works_and_a_url_may_be_added_or_removed(site, works, images, collect):
    first, second = (site.add(f"/m{n}", manifest(3, (works[n][0], None), rights=None)) for n in range(2))
    source = {"kind": "iiif", "url": site.add("/all", {"type": "Collection", "items": [first]}), "rights": "Lent"}
    collect(source)
    site.routes["/all"]["items"] = []
    got = collect(source | {"url": [source["url"], second], "rights": "Given"})
    assert got.images == images[:2] and [row["rights"] for row in got.rows] == ["Given"] * 2
    assert collect(source | {"url": [second]}).images == images[1:2]


def test_a_new_field_or_default_is_no_change():
    @dataclass(frozen=True, kw_only=True)
    class Upgraded(settings.Met):
        query: str = "mountain"
        period: str = "any"

    assert asks_for_all(Upgraded(kind="met", limit=5), stated(settings.Met(kind="met", limit=5)))
    assert not asks_for_all(Upgraded(kind="met", period="Song"), stated(settings.Met(kind="met")))


def store_as_released(work, *entries):
    """The files that version 0.2.0 left of a source, from each image's bytes and record. The cache is gone."""
    records, rows = [], []
    about = dict.fromkeys(["title", "artist", "date", "credit", "page_url"], "") | {"split": None, "rights": "CC0"}
    originals = work / "originals/one"
    originals.mkdir(parents=True)
    for image, given in entries:
        records.append(record := {"via": "http", "member": "", "version": ""} | about | given)
        where = tuple(record[key] for key in ("via", "location", "member", "version"))
        digest, stamp = hashlib.sha256(image).hexdigest(), hashlib.sha256(repr(where).encode()).hexdigest()[:16]
        (originals / f"{digest}.jpg").write_bytes(image)
        stored = {"file": f"{digest}.jpg", "sha256": digest, "stamp": stamp, "source": "one"}
        rows.append(stored | about | {"id": record["id"], "work": record["work"]})
    write_jsonl(work / "records/one/records.jsonl", records)
    status = {"format": 1, "problem": None}
    write_json(
        work / "records/one/status.json", status | {"blocked": False, "query": "0123456789abcdef", "refused": []}
    )
    write_jsonl(originals / "index.jsonl", rows)
    write_json(originals / "status.json", status)


@pytest.mark.parametrize("source", [{}, {"views": 4}, {"limit": 2}])
def test_an_upgrade_keeps_delisted_works_and_views_that_it_would_not_choose(source, site, works, images, collect, work):
    views = [(images[n], {"id": f"0#{n + 1}", "work": "cleveland:1959.0", "location": works[n][0]}) for n in range(4)]
    store_as_released(work, *views, (picture(9), {"id": "9#1", "work": "cleveland:9", "location": f"{site.url}/gone"}))
    for _ in range(2):
        got = collect(scroll(site, works) | source)
        assert (got.problem, got.images, list(got.skipped)) == (None, [*images, picture(9)], ["1"])
    assert [request.path for request in site.asked("/img")] == ["/img/4.jpg"]


def test_an_upgrade_keeps_the_originals_from_commons(site, works, images, collect, work):
    store_as_released(
        work, (images[0], {"id": "0", "work": "wikimedia:0", "location": works[0][0], "version": "0" * 40})
    )
    site.add("/thumb/0", picture(9))
    for _ in range(2):
        assert collect(museums.wikimedia(site, works[:1], {0: (6000, 9000)})).images == images[:1]
    assert not site.asked("/img") + site.asked("/thumb")


def test_an_upgrade_renames_a_zips_garbled_members(site, images, collect, work):
    names = [f"早春图{n}.jpg".encode("gbk") for n in range(3)]
    url = site.add("/a.zip", packed(names, images))

    def garbled(name, image):
        key, version = f"{url}!{name}", f"{zlib.crc32(image):08x}-{len(image)}"
        return image, {
            "id": key,
            "work": f"one:{key}",
            "via": "zip",
            "location": url,
            "member": name,
            "version": version,
        }

    store_as_released(work, *(garbled(name.decode("cp437"), images[n]) for n, name in enumerate(names)))
    got = collect({"kind": "archive", "url": url, "limit": 3})
    assert (got.images, [row["title"] for row in got.rows]) == (images[:3], ["早春图0", "早春图1", "早春图2"])
