import logging

import pytest
from pydantic import ValidationError

from cldiff.collect.listing import whole_work
from tests.collect import museums
from tests.collect.servers import Answer, picture

WITH_VIEWS = ["met", "cleveland", "smithsonian", "smithsonian_api", "harvard", "princeton"]


@pytest.mark.parametrize("kind", [*WITH_VIEWS, "wikimedia"])
def test_pages_to_the_end_and_keeps_the_credits(kind, site, works, images, collect):
    got = collect(getattr(museums, kind)(site, works))
    assert (got.problem, got.images) == (None, images)
    for n, row in enumerate(got.rows):
        assert (row["source"], row["title"], row["date"]) == ("one", f"Landscape {n}", "ca. 1080")
        assert row["artist"].endswith("Guo Xi") and "Freer" not in row["artist"]
        assert row["rights"] and row["credit"] and row["page_url"].endswith(f"/{n}")
    assert got.skipped and not [request for request in site.log if "forbidden" in request.path]


@pytest.mark.parametrize("kind", WITH_VIEWS)
def test_views_share_a_work_and_are_capped(kind, site, works, images, collect):
    got = collect(getattr(museums, kind)(site, [works[0] + works[1] + works[2], works[3]]) | {"views": 2})
    assert got.images == [images[0], images[1], images[3]]
    assert got.rows[0]["work"] == got.rows[1]["work"] != got.rows[2]["work"]


@pytest.mark.parametrize("kind", WITH_VIEWS)
def test_every_view_is_taken_by_default(kind, site, works, images, collect):
    assert collect(getattr(museums, kind)(site, [[url for (url,) in works]])).images == images


def test_the_smithsonians_folder_is_found_from_its_index(site, works, images, collect):
    museums.smithsonian(site, works[:1], "fsg")
    source = museums.smithsonian(site, works[:2], "nmaa")
    site.add("/si/index.txt", f"{site.url}/si/fsg/index.txt\n{site.url}/si/nmaa/index.txt".encode())
    assert collect(source).images == images[:2] and not site.asked("/si/fsg")
    del site.routes["/si/nmaa/index.txt"]
    got = collect(source, name="former")
    assert (got.problem, got.images) == (None, images[:1])
    assert collect(source | {"url": f"{site.url}/si/fsg/index.txt"}, name="direct").images == images[:1]
    site.add("/si/index.txt", f"{site.url}/si/nmaahc/index.txt".encode())
    assert "no folder named nmaa or fsg" in collect(source).problem and not site.asked("/si/nmaahc")


def test_commons_gives_originals_only_of_handscrolls_and_small_files(site, works, images, collect):
    sizes = {0: (6000, 12000), 1: (30000, 2000), 2: (3840, 9000), 3: (90000, 8000), 4: (5000, 4000)}
    thumbnails = {n: site.routes.setdefault(f"/thumb/{n}", picture(10 + n)) for n in (0, 1, 3)}
    got = collect(museums.wikimedia(site, works, sizes))
    assert got.images == [thumbnails[0], images[1], images[2], thumbnails[3], images[4]]  # 3 is over 500 megapixels.
    assert not site.asked("/img/0") + site.asked("/img/3")


def test_the_warnings_of_commons_are_shown(site, works, images, collect):
    source = museums.wikimedia(site, works)
    query, warnings = site.routes["/w/api.php"], {"warnings": {"search": {"*": "Deep category query failed"}}}
    site.routes["/w/api.php"] = lambda request: query(request) | warnings
    got = collect(source)
    assert (got.problem, got.images, got.said) == (None, images, ["Commons warns: Deep category query failed"])
    site.routes["/w/api.php"] = warnings
    assert "found nothing, and warns: Deep category query failed" in collect(source).problem


def test_two_sources_of_one_museum_agree_on_works(site, works, collect):
    bulk = collect(museums.smithsonian(site, works))
    api = collect(museums.smithsonian_api(site, works), name="two")
    assert [row["work"] for row in bulk.rows] == [row["work"] for row in api.rows]
    assert len(site.asked("/img")) == 5


@pytest.mark.parametrize(
    ("number", "title", "work"),
    [
        ("1976.280a–h", "", "1976.280"),
        ("fsg_F1911.161c", "", "fsg_F1911.161"),
        ("y1947-48 a", "", "y1947-48"),
        ("13.2.1", "Leafy Trees", "13.2.1"),
        ("1955.37.12", "Album of Seasonal Landscapes, Leaf L", "1955.37"),
        ("y1947-48.3", "山水冊", "y1947-48"),
        ("1953.126", "Album leaf", "1953.126"),
    ],
)
def test_leaves_belong_to_their_album(number, title, work):
    assert whole_work(number, title) == work


@pytest.mark.parametrize(
    ("kind", "path", "reply"),
    [
        ("met", "/met/v1.1/search", {"total": 7, "objectIDs": None}),
        ("cleveland", "/cma/artworks/", {"info": {"total": 9}, "data": []}),
        ("smithsonian", "/si/index.txt", b""),
        ("smithsonian_api", "/si/search", {"response": {"rows": [], "rowCount": 0}}),
        ("harvard", "/ham/object", {"info": {"next": ""}, "records": []}),
        ("princeton", "/pu/search", {"hits": {"total": 0, "hits": []}}),
        ("wikimedia", "/w/api.php", {"batchcomplete": ""}),
        ("baidu", "/search/acjson", {"data": [{}]}),
    ],
)
def test_an_empty_reply_is_reported_and_removes_nothing(kind, path, reply, site, works, images, collect):
    source = getattr(museums, kind)(site, works[:1])
    collect(source)
    site.routes[path] = reply
    assert collect(source, name="new").problem == "found no usable images"
    again = collect(source)
    assert (again.problem, again.images) == ("found no usable images", images[:1])


def test_a_service_that_ignores_the_offset_ends_the_listing(site, works, collect):
    source = museums.met(site, works)
    site.routes["/met/v1.1/search"] = {"total": 50, "objectIDs": [0, 1]}
    got = collect(source)
    assert len(got.rows) == 2 and "repeats one page" in got.problem


def test_a_limit_stops_the_listing_and_keeps_its_works(site, works, images, collect):
    source = museums.met(site, works) | {"limit": 2}
    assert collect(source).images == images[:2]
    assert not site.asked("/met/v1/objects/3")
    site.routes["/met/v1.1/search"] = {"total": 3, "objectIDs": [4, 3, 0]}
    got = collect(source)
    assert (got.problem, got.images) == (None, images[:2])


def test_withdrawn_rights_remove_an_image_and_a_vanished_record_does_not(site, works, images, collect, work):
    source = museums.met(site, works)
    collect(source)
    site.routes["/met/v1/objects/0"]["isPublicDomain"] = False
    del site.routes["/met/v1/objects/1"], site.routes["/img/2.jpg"]
    assert collect(source, recheck_days=0).images == images[1:]
    assert len(list(work.glob("originals/one/*.jpg"))) == 4


def test_a_malformed_record_costs_only_itself_and_is_asked_for_again(site, works, images, collect):
    source = museums.met(site, works)
    site.faults["/met/v1/objects/1"] = [Answer(body=b'{"objectID": 1}')]
    got = collect(source)
    assert len(got.rows) == 4 and "unexpected form" in got.problem
    assert collect(source).images == images


def test_baidu_is_decoded_leniently_until_it_repeats(site, works, images, collect):
    got = collect(museums.baidu(site, works))
    assert (got.problem, got.images) == (None, images)
    assert (got.rows[0]["title"], got.rows[0]["rights"]) == ("Guo Xi's\t山水 \\", "No licence stated")


@pytest.mark.parametrize(
    "refusal",
    [Answer(body=b'{"antiFlag": 1, "message": "Forbid"}'), Answer(302, headers={"Location": "/static/captcha/x"})],
)
def test_baidu_stops_when_turned_away(refusal, site, works, collect):
    source = museums.baidu(site, works)
    site.routes["/search/acjson"] = refusal
    got = collect(source)
    assert ("turned us away" in got.problem or "CAPTCHA" in got.problem) and len(site.log) == 1


@pytest.mark.parametrize("kind", ["harvard", "princeton", "baidu", "gallery"])
def test_sources_without_an_open_licence_need_consent(kind, site, collect):
    with pytest.raises(ValidationError, match=r"accept_(terms|unlicensed)\n  Field required"):
        collect({"kind": kind, "url": site.url})


@pytest.mark.parametrize(("kind", "path"), [("harvard", "/ham/object"), ("smithsonian_api", "/si/search")])
def test_keys_reach_no_log_or_file(kind, path, site, works, collect, work, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    source = getattr(museums, kind)(site, works)
    site.faults[path] = [Answer(cut=5)] * 3
    failed = collect(source).problem
    assert len(collect(source).rows) == 5
    wrong = museums.KEY + "0"
    monkeypatch.setenv(f"{kind.removesuffix('_api').upper()}_API_KEY", wrong)
    refused = collect(source).problem
    assert "401" in refused or "API_KEY_INVALID" in refused
    assert path in caplog.text and museums.KEY not in caplog.text + failed + refused
    assert not [file for file in work.rglob("*") if file.is_file() and museums.KEY.encode() in file.read_bytes()]
    assert not [request for request in site.asked("/img") if museums.KEY in str(request)]


def test_a_key_does_not_follow_a_redirect_to_another_host(site, new_site, collect):
    other = new_site()
    source = museums.smithsonian_api(site, [[site.add("/a.jpg", picture(0))]])
    site.routes["/si/search"] = Answer(
        302, headers={"Location": other.add("/s", {"response": {"rows": [], "rowCount": 0}})}
    )
    collect(source)
    assert other.log and museums.KEY not in str(other.log)


def test_a_missing_key_is_named(site, works, collect, monkeypatch):
    monkeypatch.delenv("HARVARD_API_KEY")
    assert "set HARVARD_API_KEY" in collect(museums.harvard(site, works)).problem
    assert not site.log
