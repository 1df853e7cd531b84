"""Replies recorded from the real services, given straight to each connector's parser."""

from types import SimpleNamespace

import pytest

from cldiff.collect import settings
from cldiff.collect.client import Reply
from cldiff.collect.iiif.image import Service, parse_info
from cldiff.collect.records import Missing, Record, Skipped
from cldiff.collect.sources import (
    baidu,
    cleveland,
    harvard,
    iiif,
    met,
    princeton,
    smithsonian,
    smithsonian_api,
    wikimedia,
)
from cldiff.files import read_json
from tests.collect import museums
from tests.collect.conftest import limits
from tests.collect.servers import Answer


@pytest.fixture
def replies(reference):
    return reference / "museums/responses"


@pytest.fixture
def reply(replies):
    return lambda name: read_json(replies / f"{name}.json")


def test_met(reply, replies, site, works, collect):
    source = settings.Met(kind="met")
    numbers, total = met.parse_page(reply("met/search_v1_retired"))
    assert (numbers[0], len(numbers), total) == (203392, 369, 369)
    assert met.parse(reply("met/object_1027_not_public_domain"), source) == [
        Skipped("1027", "not in the public domain")
    ]
    assert met.parse(reply("met/object_436535"), source) == [Skipped("436535", "not Chinese")]
    scroll = reply("met/object_45734_japanese_scroll")
    assert met.parse(scroll, source) == [Skipped("45734", "not Chinese")]
    first, *others = met.parse(scroll | {"culture": "China"}, source)
    assert (first.title, first.artist, first.date) == ("Quail and Millet", "Kiyohara Yukinobu", "late 17th century")
    assert first.location.endswith("original/DP251139.jpg") and [one.work for one in others] == ["36.100.45"] * 2
    departments = {one["departmentId"]: one["displayName"] for one in reply("met/departments")["departments"]}
    assert departments[met.FILTERS["departmentId"]] == "Asian Art"

    served = museums.met(site, works[:1])
    site.routes["/met/v1/objects/999999"] = Answer(404, (replies / "met/object_404.json").read_bytes())
    got = collect(served)
    assert got.problem is None and "404" in got.skipped["999999"]


def test_cleveland(reply):
    source = settings.Cleveland(kind="cleveland")
    assert cleveland.parse_page(reply("cleveland/search_empty")) == ([], 32483)
    (item,), _ = cleveland.parse_page(reply("cleveland/search_one_result"))
    (bottle,) = cleveland.parse(item, source, limits())
    assert (bottle.title, bottle.artist, bottle.work) == ("Scent Bottle", "", "1916.586")
    assert bottle.location.endswith("_print.jpg")
    (saint,) = cleveland.parse(
        reply("cleveland/artwork_149768_2026")["data"], settings.Cleveland(kind="cleveland", tiff=True), limits()
    )
    assert saint.artist.startswith("attributed to Petrus Christus") and saint.location.endswith("_full.tif")


@pytest.mark.parametrize(
    ("source", "taken"),
    [
        ({}, "126_print alt0_print alt1_print alt3_print alt4_print alt5_print"),
        ({"views": 4}, "alt1_print alt3_print alt4_print alt5_print"),
        ({"tiff": True}, "126_full alt0_full alt1_full alt3_full alt4_full alt5_full"),
    ],
)
def test_clevelands_handscroll(source, taken, reference):
    item = read_json(reference / "cases/museums/cleveland_1953.126_trimmed.json")["data"]
    found = cleveland.parse(item, settings.Cleveland(kind="cleveland", **source), limits())
    names = [
        one.location[:-4].removeprefix("https://openaccess-cdn.clevelandart.org/1953.126/1953.")
        for one in found
        if isinstance(one, Record)
    ]
    assert " ".join(names).replace("126_alt", "alt") == taken and "3400 x 151" in found[-1].reason


def test_smithsonian(reply):
    source = settings.Smithsonian(kind="smithsonian", views=9)

    def locations(*items):
        assert not any(smithsonian.wanted(item, "") for item in items)
        return [record.location for item in items for record in smithsonian.parse(item, source)]

    plain = locations(*smithsonian_api.parse_page(reply("smithsonian/search_2020_no_resources"))[0])
    assert len(plain) == 4 and all("deliveryService" in url for url in plain)
    large = locations(*smithsonian_api.parse_page(reply("smithsonian/search_2020_with_resources"))[0])
    assert [url.rpartition("=")[2] for url in large] == ["NMNH-01608899.jpg", "NMNH-01609344.jpg"]
    assert len(locations(reply("smithsonian/record_nasm_multi_media"))) == 6
    (only,) = locations(reply("smithsonian/content_cc0_without_high_res")["response"])
    assert only.endswith("deliveryService?id=CHSDM-6D155339C29D2-000001")


def test_harvard(reply):
    source = settings.Harvard(kind="harvard", accept_terms=True, views=9)
    items, more = harvard.parse_page(reply("harvard/object_list_docs"))
    assert more and [type(harvard.parse(item, source)[0]) for item in items] == [Skipped] * 2
    assert len(harvard.parse(reply("harvard/object_304069_docs"), source)) == 5
    front, _ = harvard.parse(reply("harvard/object_299918_2026"), source)
    assert front.location.endswith("DDC101136_dynmc/full/full/0/default.jpg")
    assert (front.artist, front.date) == ("Attributed to Payag", "c. 1635")


def test_princeton(reply):
    source = settings.Princeton(kind="princeton", accept_unlicensed=True)
    numbers, total = princeton.parse_page(reply("princeton/search_2017_docs"))
    assert (numbers[:2], total) == ([23711, 20561], 2309)
    cup = reply("princeton/object_32221_docs")
    assert not princeton.wanted(cup, "")
    assert princeton.parse(cup, source)[0].location.endswith("/y1975-17/full/max/0/default.jpg")
    (dancers,) = princeton.parse(reply("princeton/tombstone_9449_docs"), source)
    assert (dancers.title, dancers.date) == ("Dancers", "ca. 1899")


def test_wikimedia(reply):
    pages, onward, _ = wikimedia.parse_page(reply("wikimedia/continuation_without_imageinfo"))
    assert not pages and set(onward) == {"continue", "gucontinue"}
    pages, onward, _ = wikimedia.parse_page(reply("wikimedia/imageinfo_mixed_licences"))
    volcano, *others = [wikimedia.parse(page, settings.Wikimedia(kind="wikimedia"), limits()) for page in pages]
    assert not onward and list(map(type, others)) == [Skipped] * 3
    assert volcano.rights == "Public domain" and volcano.artist.startswith("The original uploader was Elvezio")


@pytest.fixture
def listed(reference):
    """What the IIIF connector lists from a recorded document. Nothing that it names is asked for."""

    def listed(name, **more):
        url = "https://museum.example/manifest"

        def load(address, parse):
            if address != url:
                raise Missing("not recorded")
            return parse(read_json(reference / f"{name}.json"))

        return list(iiif.find(settings.Iiif(kind="iiif", url=url, **more), SimpleNamespace(json=load)))

    return listed


@pytest.mark.parametrize(
    ("name", "count", "service", "artist", "open_licence"),
    [
        ("museums/responses/iiif/manifest_v2_aic", 2, "22f9981972eb", "Georges Seurat French, 1859-1891", False),
        ("museums/responses/iiif/manifest_v2_multilingual", 1, "image/1123257", "Thomas, John 1838-1905", False),
        ("museums/responses/iiif/manifest_v3_bodleian", 1, "5e51a70253b4", "Artist unknown", False),
        ("museums/responses/iiif/manifest_v3_choice", 1, "dee-natural", "", False),
        ("museums/responses/iiif/manifest_v3_cookbook_image_service", 1, "gottingen", "", False),
        ("museums/responses/iiif/manifest_v3_cookbook_rights", 1, "gottingen", "", True),
        ("cases/museums/iiif_nlw_html_licence", 1, "image/2373815", "", True),
        ("cases/museums/iiif_npm_1195_trimmed", 1, "K2A%2FK2A000826N000000000PAA", "", True),
        ("cases/museums/iiif_wdl_extra_sequences", 1, "iiif/3083,1,1", "", False),
        ("cases/museums/iiif_wellcome_string_service", 1, "7bf82be23c1e", "", False),
    ],
)
def test_iiif_manifests(name, count, service, artist, open_licence, listed):
    found = [item for item in listed(name, accept_unlicensed=True) if isinstance(item, Record)]
    assert (len(found), found[0].via, found[0].artist) == (count, "iiif", artist)
    assert found[0].title and found[0].location.endswith(service) and found[0].credit
    assert "<" not in found[0].credit + found[0].rights
    assert isinstance(listed(name)[0], Record) == open_licence


def test_taipei(listed):
    (scroll,) = listed("cases/museums/iiif_npm_1195_trimmed")
    assert (scroll.title, scroll.rights) == ("宋范寬谿山行旅圖 軸", "https://data.gov.tw/license")
    assert scroll.credit.startswith("National Palace Museum") and "Open Government Data License" in scroll.credit
    assert scroll.page_url.endswith("/opendata/Pub/Detail?id=1195&dep=P&mode=full")


def test_iiif_collections_and_services(reply, listed):
    assert listed("museums/responses/iiif/collection_v2_empty") == []
    assert [item.id[-7:] for item in listed("museums/responses/iiif/collection_v3_cookbook")] == ["01.json", "02.json"]
    closed = "http://rightsstatements.org/vocab/InC-EDU/1.0/"
    both = f"http://example.org/rights/license1.html; {closed}"
    assert parse_info(reply("iiif/info_v2_spec_example")) == Service(2, 6000, 4000, False, (512, 512), both)
    assert parse_info(reply("iiif/info_v3_spec_example")) == Service(3, 6000, 4000, True, (2000, 2000), closed)


def test_baidu(replies):
    (item,) = baidu.parse_page(Reply((replies / "baidu/acjson_2020_one_result.json").read_bytes(), "", ""))
    record = baidu.parse(item)
    assert record.page_url == item["replaceUrl"][0]["FromURL"]
    assert record.location.startswith("http://5b0988e595225.cdn.sohucs.com/images/")
    proxied = {"objURL": "https://gimg2.baidu.com/image_search/src=http%3A%2F%2Fa.example%2Fb.jpg&refer=x"}
    assert baidu.parse(proxied).location == "http://a.example/b.jpg"
