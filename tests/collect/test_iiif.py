import io

import numpy as np
import pytest
from PIL import Image

from tests.collect.servers import Answer, encoded, picture

MASTER = picture(0, (150, 110), "PNG")
CC0 = "http://creativecommons.org/publicdomain/zero/1.0/"


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def service(site, version, level=1, hidden_cap=None, tiles=None, **caps):
    """An image server that refuses what its version, level and caps forbid. It sends PNG, so pixels compare exactly."""
    master = Image.open(io.BytesIO(MASTER))
    info = {"@context": f"http://iiif.io/api/image/{version}/context.json", "width": 150, "height": 110}
    profile = [f"http://iiif.io/api/image/2/level{level}.json", caps]
    info |= {"profile": f"level{level}", **caps} if version == 3 else {"profile": profile}
    site.add("/i/info.json", info | ({"tiles": [{"width": tiles, "scaleFactors": [1, 2]}]} if tiles else {}))

    def image(request):
        region, size = request.path.split("/")[2:4]
        x, y, w, h = (0, 0, 150, 110) if region == "full" else map(int, region.split(","))
        sizes = ["max", "full" if version == 2 else "max"] if region == "full" else [f"{w},{h if version == 3 else ''}"]
        too_large = max(w, h) > caps.get("maxWidth", 999) or w * h > caps.get("maxArea", 1e9)
        unlisted = level == 0 and region != "full" and (x % tiles or y % tiles or max(w, h) > tiles)
        if size not in sizes or x + w > 150 or y + h > 110 or unlisted or (too_large and size != "max"):
            return Answer(400, b"")
        part = master.crop((x, y, x + w, y + h))
        part.thumbnail([hidden_cap or caps.get("maxWidth", 999)] * 2)
        return encoded(part, "PNG")

    site.add("/i/*", image)
    if version == 3:
        return [{"id": f"{site.url}/i", "type": "ImageService3"}]
    return {"@id": f"{site.url}/i", "profile": "http://iiif.io/api/image/2/level1.json"}


def manifest(version, *images, rights=CC0):
    if version == 3:
        canvases = [{"items": [{"items": [{"body": {"id": url, "service": served}}]}]} for url, served in images]
        about = [{"label": {"en": ["Artist"]}, "value": {"none": ["<b>Guo</b> Xi"]}}]
        label = {"zh": ["早春"], "en": ["Early Spring"]}
        return {"type": "Manifest", "label": label, "metadata": about, "rights": rights, "items": canvases}
    canvases = [{"images": [{"resource": {"@id": url, "service": served}}]} for url, served in images]
    label = [{"@value": "早春", "@language": "zh"}, {"@value": "Early Spring", "@language": "en"}]
    about = {"label": label, "metadata": [{"label": "Creator", "value": "Guo Xi"}], "license": rights}
    return {"@type": "sc:Manifest", **about, "sequences": [{"canvases": canvases}]}


@pytest.mark.parametrize(("presentation", "version"), [(2, 2), (3, 3), (3, 2)])
@pytest.mark.parametrize(
    ("server", "requests"),
    [
        ({"tiles": 32}, 1),
        ({"maxWidth": 100, "tiles": 32}, 4),
        ({"maxArea": 6400}, 4),
        ({"maxWidth": 100, "tiles": 64, "level": 0}, 6),
        ({"hidden_cap": 100, "tiles": 64}, 7),
    ],
)
def test_the_whole_image_arrives_at_full_size(presentation, version, server, requests, site, collect):
    document = manifest(presentation, (f"{site.url}/preview.jpg", service(site, version, **server)))
    source = {"kind": "iiif", "url": site.add("/manifest", document)}
    got = collect(source)
    assert np.array_equal(pixels(got.images[0]), pixels(MASTER))
    assert [got.rows[0][key] for key in ("title", "artist", "rights")] == ["Early Spring", "Guo Xi", CC0]
    assert collect(source).rows == got.rows and len(site.asked("/i/")) == requests + 1


def test_a_level_0_server_without_tiles_gives_its_largest_size(site, collect):
    document = manifest(3, ("x", service(site, 3, level=0, maxWidth=75)))
    assert pixels(collect({"kind": "iiif", "url": site.add("/m", document)}).images[0]).shape == (55, 75, 3)


@pytest.mark.parametrize(("change", "reason"), [({"width": 75}, "enlarged"), ({"height": 10**9}, "max_megapixels")])
def test_enlarged_and_oversized_images_are_skipped(change, reason, site, collect):
    document = manifest(3, ("x", service(site, 3)))
    site.routes["/i/info.json"] |= change
    assert reason in collect({"kind": "iiif", "url": site.add("/m", document)}).problem


def test_a_handscroll_too_long_for_a_jpeg_comes_in_parts(site, collect):
    site.add("/i/info.json", {"type": "ImageService3", "profile": "level1", "width": 70_000, "height": 8})
    site.add("/i/0,0,65500,8/65500,8/0/default.jpg", picture(0, (65_500, 8)))
    site.add("/i/65500,0,4500,8/4500,8/0/default.jpg", picture(1, (4500, 8)))
    document = manifest(3, ("x", [{"id": f"{site.url}/i", "type": "ImageService3"}]))
    got = collect({"kind": "iiif", "url": site.add("/m", document)})
    assert pixels(got.images[0]).shape == (8, 70_000, 3) and not site.asked("/i/full")


def test_an_image_service_of_version_1(site, collect):
    about = {"@context": "http://library.stanford.edu/iiif/image-api/1.1/context.json", "width": 150, "height": 110}
    site.routes |= {"/i/info.json": about, "/i/full/full/0/native.jpg": MASTER}
    document = manifest(3, ("x", [{"@id": f"{site.url}/i", "@type": "ImageService1"}]))
    assert collect({"kind": "iiif", "url": site.add("/m", document)}).images == [MASTER]


@pytest.fixture
def take(site, collect):
    return lambda document, **source: collect({"kind": "iiif", "url": site.add("/m", document), **source})


def test_further_sequences_are_followed_and_may_fail_alone(site, works, images, take):
    document = manifest(2, (works[0][0], None))
    second = manifest(2, (works[0][0], None), (works[1][0], None))["sequences"][0] | {"@type": "sc:Sequence"}
    document["sequences"] += [{"@id": f"{site.url}/gone"}, {"@id": site.add("/s2", second), "@type": "sc:Sequence"}]
    got = take(document)
    assert (got.problem, got.images, got.rows[0]["work"]) == (None, images[:2], got.rows[1]["work"])
    site.routes["/s2"] = Answer(500)
    got = take(document)
    assert "/s2" in got.problem and got.images == images[:2]


def test_a_service_may_be_a_plain_uri(site, works, images, take):
    described, login = service(site, 2), f"{site.url}/login"
    site.add("/j/info.json", site.routes["/i/info.json"])
    site.add("/j/full/full/0/default.jpg", MASTER)
    painted = [("x", [described, login]), ("y", f"{site.url}/j"), (works[0][0], login), (works[1][0], f"{site.url}/no")]
    got = take(manifest(2, *painted) | {"service": {"@id": login, "profile": "http://iiif.io/api/auth/1/login"}})
    assert all(np.array_equal(pixels(image), pixels(MASTER)) for image in got.images[:2])
    assert got.images[2:] == images[:2] and not site.asked("/login")


BODIES = {
    "part, version 2": lambda url: {"@type": "oa:SpecificResource", "full": {"@id": url, "@type": "dctypes:Image"}},
    "part, version 3": lambda url: {"type": "SpecificResource", "source": url, "selector": {"region": "0,0,9,9"}},
    "fragment": lambda url: {"id": f"{url}#xywh=0,0,9,9", "type": "Image"},
    "plain URI": lambda url: url,
    "choice of nothing": lambda url: {"@type": "oa:Choice", "default": "rdf:nil", "item": [{"@id": url}, "x-ray"]},
    "choice of parts": lambda url: {"type": "Choice", "items": [{"type": "SpecificResource", "source": {"id": url}}]},
    "with a text": lambda url: [{"type": "TextualBody", "value": "跋"}, {"id": url, "type": ["Image"]}],
}


@pytest.mark.parametrize("form", BODIES)
@pytest.mark.parametrize("referenced", [False, True])
def test_each_form_of_body_gives_its_image(form, referenced, site, works, images, take):
    comment = {"motivation": "commenting", "body": {"id": works[1][0], "type": "Image"}}
    page = {
        "type": "AnnotationPage",
        "items": [{"motivation": ["painting"], "body": BODIES[form](works[0][0])}, comment],
    }
    page = {"id": site.add("/page", page), "type": "AnnotationPage"} if referenced else page
    got = take(manifest(3) | {"items": [{"type": "Canvas"}, {"items": [page]}], "requiredStatement": None})
    assert (got.problem, got.images, got.skipped) == (None, images[:1], {})


@pytest.mark.parametrize(
    ("stated", "taken_as"),
    [
        (f'<a href="{CC0}">Public domain</a>', CC0),
        ({"@id": CC0}, CC0),
        ("http://creativecommons.org/about/pdm", True),
        ("https://rightsstatements.org/page/NoC-US/1.0/?language=en", True),
        ("https://data.gov.tw/license", True),
        ("https://www.creativecommons.org/licenses/by-sa/4.0", True),
        ("https://creativecommons.org/licenses/by-nd/4.0/", False),
        ("https://rightsstatements.org/page/NoC-NC/1.0/", False),
        ("https://data.gov.tw.example/license", False),
        (f'<a href="https://museum.example/terms">{CC0}</a>', False),
        ([CC0, "https://museum.example/terms"], False),
    ],
)
def test_which_licences_are_open(stated, taken_as, works, take):
    got = take(manifest(2, (works[0][0], None), rights=stated))
    assert [row["rights"] for row in got.rows] == {True: [stated], False: []}.get(taken_as, [taken_as])


def test_the_nearest_rights_count_and_every_statement_is_credited(works, images, take):
    document = manifest(2, (works[0][0], None), (works[1][0], None)) | {"attribution": "The Museum"}
    (sequence,) = document["sequences"]
    sequence["license"] = "https://museum.example/terms"
    sequence["canvases"][1] |= {"license": CC0, "attribution": [{"@value": "Photo: Li", "@language": None}]}
    got = take(document)
    assert (got.images, got.rows[0]["credit"]) == (images[1:2], "The Museum; Photo: Li")


def test_taipeis_manifests_are_credited_and_several_make_one_source(site, works, images, collect):
    def scroll(n):
        pages = [{"@id": "/a.pdf", "format": "application/pdf"}, {"@id": f"/page/{n}", "format": "text/html"}]
        about = {"@id": f"https://digitalarchive.npm.gov.tw/{n}", "rendering": pages}
        return site.add(f"/m{n}", manifest(2, (works[n][0], None), rights="https://data.gov.tw/license") | about)

    got = collect({"kind": "iiif", "url": [scroll(0), scroll(1)]})
    assert got.images == images[:2] and got.rows[1]["page_url"] == f"{site.url}/page/1"
    assert got.rows[0]["credit"] == (
        "National Palace Museum, Taipei (國立故宮博物院), under Taiwan's Open Government Data License"
    )


def test_harvard_names_the_artist_among_other_people(works, take):
    about = [{"label": "People", "value": ["Previous owner: Hofer", "Artist: Shen Zhou, Chinese, 1427 - 1509"]}]
    got = take(manifest(2, (works[0][0], None)) | {"metadata": [{"label": "Authority", "value": "x"}, *about]})
    assert got.rows[0]["artist"] == "Shen Zhou, Chinese, 1427 - 1509"


def test_a_canvas_or_manifest_behind_a_login_costs_only_itself(site, works, images, take):
    for n in range(3):
        site.routes[f"/img/{n}.jpg"] = Answer(401)
    members = [site.add("/closed", Answer(401)), site.add("/a", manifest(3, *((url, None) for (url,) in works)))]
    got = take({"type": "Collection", "items": [{"id": url} for url in members]})
    assert (got.problem, got.images) == (None, images[3:])
    assert len(got.skipped) == 4 and all("needs a login" in reason for reason in got.skipped.values())


@pytest.mark.parametrize(("headers", "taken"), [({}, 4), ({"cf-mitigated": "challenge"}, 0)])
def test_a_forbidden_canvas_stops_the_source_only_with_a_challenge(headers, taken, site, works, take):
    site.routes["/img/0.jpg"] = Answer(403, headers=headers)
    got = take(manifest(3, *((url, None) for (url,) in works)))
    assert len(got.rows) == taken and "HTTP 403" in got.problem


def test_views_are_the_largest_canvases(works, images, take):
    document = manifest(3, *((url, None) for (url,) in works[:3]))
    for canvas, (width, height) in zip(document["items"], [(3400, 500), ("3400", "2200"), (3400, 2300)], strict=True):
        canvas |= {"width": width, "height": height}
    assert take(document, views=2).images == images[1:3]


def test_the_parts_of_an_embedded_multi_part_collection_are_one_work(site, works, images, take):
    volumes = [{"id": site.add(f"/v{n}", manifest(3, (works[n][0], None))), "type": "Manifest"} for n in range(3)]
    album = {"id": f"{site.url}/nowhere", "type": "Collection", "behavior": ["multi-part"], "items": volumes[:2]}
    got = take({"type": "Collection", "items": [album, volumes[2]]})
    assert (got.images, got.skipped) == (images[:3], {})
    assert got.rows[0]["work"] == got.rows[1]["work"] != got.rows[2]["work"]


def test_nested_collections_with_a_cycle_and_mixed_rights(site, works, images, collect):
    album = site.add("/a", manifest(2, (works[0][0], None), (works[1][0], None)))
    unstated = site.add("/b", manifest(3, (works[2][0], None), rights=None))
    closed = site.add("/c", manifest(3, (works[3][0], None), rights="https://creativecommons.org/licenses/by-nc/4.0/"))
    inner = {"@type": "sc:Collection", "manifests": [{"@id": album}], "collections": [{"@id": f"{site.url}/top"}]}
    members = [site.add("/inner", inner), unstated, closed, f"{site.url}/gone"]
    source = {"kind": "iiif", "url": site.add("/top", {"type": "Collection", "items": [{"id": m} for m in members]})}
    got = collect(source)
    assert got.images == images[:2] and got.rows[0]["work"] == got.rows[1]["work"]
    assert "none stated" in got.skipped[f"{unstated}#1"] and "by-nc" in got.skipped[f"{closed}#1"]
    assert collect(source | {"accept_unlicensed": True}).images == images[:4]
