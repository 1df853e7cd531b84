"""The Cleveland Museum of Art."""

from dataclasses import replace
from typing import Any

from cldiff.collect.client import Client
from cldiff.collect.listing import each, joined, paged, whole_work
from cldiff.collect.records import Found, Record, Skipped
from cldiff.collect.settings import Cleveland, CollectSettings
from cldiff.collect.views import View, views

FILTERS = {"department": "Chinese Art", "type": "Painting", "has_image": 1, "cc0": 1, "limit": 100}


def find(source: Cleveland, client: Client) -> Found:
    def page(offset: int) -> tuple[list[Any], object]:
        return client.json(f"{source.url}/artworks/", parse_page, FILTERS | {"q": source.query, "skip": offset})

    return each(paged(page), lambda item: item.get("id"), lambda item: parse(item, source, client.settings))


def parse_page(reply: Any) -> tuple[list[Any], object]:
    return list(reply["data"]), reply["info"]["total"]


def parse(item: Any, source: Cleveland, limits: CollectSettings) -> list[Record | Skipped]:
    name = str(item["id"])
    if item["share_license_status"] != "CC0":
        return [Skipped(name, "not CC0")]
    accession = item.get("cover_accession_number") or item.get("accession_number") or name
    makers = [joined(maker.get("qualifier"), maker.get("description"), by=" ") for maker in item.get("creators") or []]
    record = Record(
        id=name,
        work=whole_work(accession, *map(item.get, ("title", "collection", "technique"))),
        title=joined(item.get("title"), item.get("title_in_original_language"), by=" "),
        artist=joined(*makers, by="; "),
        date=joined(item.get("creation_date")),
        rights="CC0",
        credit=joined("The Cleveland Museum of Art", item.get("creditline")),
        page_url=joined(item.get("url")),
    )
    images = [item.get("images") or {}, *(item.get("alternate_images") or [])]
    return views((_best(image, source.tiff, limits) for image in images), source.views, record)


def _best(image: Any, tiff: bool, limits: CollectSettings) -> View:
    """The first of an image's files that is within the limits, with the next to fall back on."""
    files = [image.get(size) or {} for size in (("full", "print", "web") if tiff else ("print", "full", "web"))]
    offered = [
        View(one["url"], one.get("width"), one.get("height"), one.get("filesize")) for one in files if one.get("url")
    ]
    best, after, *_ = *([view for view in offered if view.fits(limits)] or offered[:1]), View(None), View(None)
    return replace(best, fallback=after.url or "") if tiff else best
