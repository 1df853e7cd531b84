"""Wikimedia Commons."""

from collections.abc import Iterator
from typing import Any

from cldiff.collect.client import Client
from cldiff.collect.listing import each, joined, plain
from cldiff.collect.records import Failed, Found, Record, Skipped
from cldiff.collect.settings import CollectSettings, Wikimedia
from cldiff.collect.views import View
from cldiff.images.folders import is_image

WIDTH = 3840
"""The widest standard thumbnail. Commons asks for those, and throttles requests for originals."""
HANDSCROLL = 3
"""A picture this many times as wide as it is high would lose too much in a thumbnail."""
PROPERTIES = "url|size|mime|sha1|extmetadata"
QUERY = {"action": "query", "format": "json", "prop": "imageinfo", "iiprop": PROPERTIES, "iiurlwidth": WIDTH}


def find(source: Wikimedia, client: Client) -> Found:
    if source.query.startswith("Category:"):
        generator = {"generator": "categorymembers", "gcmtitle": source.query, "gcmtype": "file", "gcmlimit": 50}
    else:
        generator = {"generator": "search", "gsrsearch": source.query, "gsrnamespace": 6, "gsrlimit": 50}

    def files() -> Iterator[Any]:
        asked: list[Any] = [{}]
        warned: list[str] = []
        while True:
            pages, onward, warnings = client.json(source.url, parse_page, QUERY | generator | asked[-1])
            for warning in warnings:
                if warning not in warned:
                    warned.append(warning)
                    client.report(f"Commons warns: {warning}")
            if warnings and not (pages or onward or asked[-1]):
                raise Failed(f"Commons found nothing, and warns: {joined(*warnings, by='; ')}")
            yield from pages
            if not onward:
                return
            if onward in asked:
                raise Failed("the service repeats one page in place of the next")
            asked.append(onward)

    return each(files(), lambda page: page.get("pageid"), lambda page: [parse(page, source, client.settings)])


def parse_page(reply: Any) -> tuple[list[Any], dict[str, Any], list[str]]:
    """The files, how to go on, and the warnings. A file without `imageinfo` comes again, with it, in another reply."""
    pages = reply.get("query", {}).get("pages", [])
    pages = pages.values() if isinstance(pages, dict) else pages
    warnings = [plain(joined(*texts.values())) for texts in reply.get("warnings", {}).values()]
    return [page for page in pages if page.get("imageinfo")], dict(reply.get("continue", {})), warnings


def parse(page: Any, source: Wikimedia, limits: CollectSettings) -> Record | Skipped:
    name, info = str(page["pageid"]), page["imageinfo"][0]
    about = {field: plain(entry["value"]) for field, entry in (info.get("extmetadata") or {}).items()}
    licence = about.get("License", "").lower()
    if licence not in (allowed.lower() for allowed in source.licences):
        return Skipped(name, f"its licence ({licence or 'none stated'}) is not in the source's `licences`")
    if not is_image(page["title"]):
        return Skipped(name, "not a raster image")
    width, height, thumbnail = info.get("width", 0), info.get("height", 0), info.get("thumburl")
    whole_scroll = width > HANDSCROLL * height and View(info["url"], width, height, info.get("size")).fits(limits)
    reduced = thumbnail and width > WIDTH and not whole_scroll
    return Record(
        id=name,
        work=name,
        location=thumbnail if reduced else info["url"],
        fallback=info["url"] if reduced else "",
        version=joined(info.get("sha1") or info.get("size")),
        title=about.get("ObjectName") or page["title"].removeprefix("File:"),
        artist=about.get("Artist", ""),
        date=about.get("DateTimeOriginal", ""),
        rights=about.get("LicenseShortName") or licence,
        credit=joined("Wikimedia Commons", about.get("Credit")),
        page_url=joined(info.get("descriptionurl")),
    )
