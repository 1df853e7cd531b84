"""A handscroll as Cleveland lists one: overviews, a strip of the whole roll, and sections."""

import pytest

from tests.collect import museums
from tests.collect.servers import picture

SIZES = [(3400, 525), (1693, 3400), (3400, 151), (3400, 2215), (3400, 2310)]


def scroll(site, works, tiff_bytes=lambda n: 9000):
    def entry(n, url, width, height):
        tiff = {
            "url": site.add(f"/tif/{n}", picture(n, kind="TIFF")),
            "width": str(2 * width),
            "height": str(2 * height),
        }
        jpeg = {"url": url, "width": str(width), "height": str(height), "filesize": "2000"}
        return {"print": jpeg, "full": tiff | {"filesize": str(tiff_bytes(n) or "")}}

    return museums.cleveland(site, [[entry(n, works[n][0], *size) for n, size in enumerate(SIZES)]])


@pytest.mark.parametrize(("views", "taken"), [(None, [0, 1, 3, 4]), (5, [0, 1, 3, 4]), (2, [3, 4]), (1, [4])])
def test_views_are_chosen_by_usable_pixels(views, taken, site, works, images, collect):
    got = collect(scroll(site, works) | {"views": views})
    assert got.images == [images[n] for n in taken] and [row["id"] for row in got.rows] == [f"0#{n + 1}" for n in taken]
    assert "only 3400 x 151 px" in got.skipped["0#3"] and len(site.asked("/img")) == len(taken)


def test_a_strip_is_taken_where_there_is_nothing_else(site, works, images, collect):
    strip = {"print": {"url": works[0][0], "width": "3400", "height": "151"}}
    assert collect(museums.cleveland(site, [[strip]])).images == images[:1]


def test_a_tiff_over_a_limit_gives_way_to_the_jpeg(site, works, images, collect):
    source = scroll(site, works, {0: 1_263_869_976, 3: None}.get) | {"tiff": True}
    site.routes["/tif/3"] = picture(3, (700, 700), "TIFF")
    got = collect(source, max_image_mb=1, max_megapixels=31)  # The last TIFF has 31.4.
    assert got.images == [images[0], site.routes["/tif/1"], site.routes["/tif/2"], images[3], images[4]]
    assert got.problem is None and not site.asked("/tif/0") + site.asked("/tif/4")


def test_a_stored_tiff_does_not_give_way_when_it_goes_missing(site, works, collect):
    source = scroll(site, works) | {"tiff": True}
    stored = collect(source).images
    del site.routes["/tif/1"]
    assert collect(source, recheck_days=0).images == stored
