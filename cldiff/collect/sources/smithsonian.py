"""The Freer Gallery (National Museum of Asian Art), from the Smithsonian's bulk files, which need no key."""

import json
from typing import Any

from cldiff.collect.client import Client, Reply, refuse_page
from cldiff.collect.listing import each, joined, plain, whole_work
from cldiff.collect.records import Failed, Found, Record, Skipped
from cldiff.collect.settings import Museum, Smithsonian
from cldiff.collect.views import View, views

FOLDERS = ("nmaa", "fsg")
"""The museum's unit code, and its former one."""


def find(source: Smithsonian, client: Client) -> Found:
    def read(url: str) -> Found:
        items = client.reply(url, lambda reply: [json.loads(line) for line in _lines(reply)])
        return each(items, identify, lambda item: parse(item, source) if wanted(item, source.query) else [])

    def index(url: str) -> list[str]:
        return client.reply(url, lambda reply: [line.decode().strip() for line in _lines(reply)])

    entries = index(source.url)
    if not any(entry.endswith("/index.txt") for entry in entries):  # It is a folder's own index.
        yield from each(entries, str, read)
        return
    folders = [entry for name in FOLDERS for entry in entries if entry.lower().endswith(f"/{name}/index.txt")]
    if not folders:
        raise Failed(f"the index lists no folder named {' or '.join(FOLDERS)}; set `url` to the museum's own index")
    for folder in folders:  # Both hold the same museum, so the second serves only if the first is gone or empty.
        served = False
        for item in each([folder], str, lambda url: each(index(url), str, read)):
            served |= isinstance(item, Record) or item.kind != "gone"
            yield item
        if served:
            return


def _lines(reply: Reply) -> list[bytes]:
    return [line for line in refuse_page(reply.body, reply.url).splitlines() if line.strip()]


def identify(item: Any) -> str:
    return item.get("url", "").removeprefix("edanmdm:")


def _texts(item: Any, field: str, *labels: str) -> list[str]:
    entries = item.get("content", {}).get("freetext", {}).get(field, [])
    return [entry["content"] for entry in entries if not labels or entry.get("label") in labels]


def wanted(item: Any, query: str) -> bool:
    topics = joined(*_texts(item, "topic"))
    about = joined(item.get("title"), topics).casefold()
    painting = "Painting" in joined(*_texts(item, "objectType"))
    return painting and "Chinese" in topics and all(word in about for word in query.casefold().split())


def _largest(media: Any) -> View:
    for label in ("High-resolution JPEG", "High-resolution TIFF"):
        for resource in media.get("resources") or []:
            if resource.get("label", "").startswith(label):
                return View(resource["url"], resource.get("width"), resource.get("height"))
    return View(media.get("content"))


def parse(item: Any, source: Museum) -> list[Record | Skipped]:
    about = item["content"]["descriptiveNonRepeating"]
    media = about.get("online_media", {}).get("media", [])
    free = [one for one in media if one.get("type") == "Images" and one.get("usage", {}).get("access") == "CC0"]
    record = Record(
        id=about["record_ID"],
        work=whole_work(about["record_ID"], item["title"], *_texts(item, "objectType")),
        title=plain(item["title"]),
        artist=joined(*_texts(item, "name", "Artist"), by="; "),
        date=joined(*(_texts(item, "date", "Date") or _texts(item, "date", "Period")), by="; "),
        rights="CC0",
        credit=joined("Smithsonian Institution", about.get("data_source"), *_texts(item, "creditLine")),
        page_url=joined(about.get("record_link") or about.get("guid")),
    )
    return views(map(_largest, free), source.views, record)
