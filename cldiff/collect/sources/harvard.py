"""Harvard Art Museums, whose terms allow no stored copy beyond two weeks without written permission."""

import itertools
from collections.abc import Iterator
from typing import Any

from cldiff.collect.client import Client
from cldiff.collect.keys import read_key
from cldiff.collect.listing import each, joined, whole_work
from cldiff.collect.records import Failed, Found, Record, Skipped
from cldiff.collect.settings import Harvard
from cldiff.collect.views import View, views

FIELDS = (
    "objectid,objectnumber,title,classification,medium,people,dated,period,creditline,url,"
    "copyright,imagepermissionlevel,images"
)
CLASSES = "Paintings|Paintings with Calligraphy|Albums"
FILTERS = {"culture": "Chinese", "classification": CLASSES, "hasimage": 1, "size": 100, "fields": FIELDS}


def find(source: Harvard, client: Client) -> Found:
    key = read_key("HARVARD_API_KEY", parameter="apikey")

    def objects() -> Iterator[Any]:
        previous = None
        for page in itertools.count(1):
            params = FILTERS | {"keyword": source.query, "page": page}
            items, more = client.json(f"{source.url}/object", parse_page, params, key=key)
            if items == previous:
                raise Failed("the service repeats one page in place of the next")
            yield from (previous := items)
            if not (items and more):
                return

    return each(objects(), lambda item: item.get("objectid"), lambda item: parse(item, source))


def parse_page(reply: Any) -> tuple[list[Any], bool]:
    return list(reply["records"] or []), bool(reply["info"].get("next"))


def parse(item: Any, source: Harvard) -> list[Record | Skipped]:
    name = str(item.get("objectid", item.get("objectnumber")))
    if item.get("copyright") or item.get("imagepermissionlevel") != 0:
        return [Skipped(name, "under copyright, or not cleared for display at full size")]
    images = sorted(item.get("images") or [], key=lambda image: image.get("displayorder") or 0)
    artists = [person.get("displayname") for person in item.get("people") or [] if person.get("role") == "Artist"]
    record = Record(
        id=name,
        work=whole_work(item.get("objectnumber") or name, *map(item.get, ("title", "classification", "medium"))),
        title=joined(item.get("title")),
        artist=joined(*artists, by="; "),
        date=joined(item.get("dated") or item.get("period")),
        rights="Harvard Art Museums API terms: non-commercial, and stored only with permission",
        credit=joined(item.get("creditline") or "Harvard Art Museums"),
        page_url=joined(item.get("url")),
    )
    offered = [
        View(f"{image['baseimageurl']}/full/full/0/default.jpg", image.get("width"), image.get("height"))
        for image in images
        if image.get("baseimageurl")
    ]
    return views(offered, source.views, record)
