"""The Metropolitan Museum of Art."""

from typing import Any

from cldiff.collect.client import Client
from cldiff.collect.listing import each, joined, paged, plain, whole_work
from cldiff.collect.records import Failed, Found, Record, Skipped
from cldiff.collect.settings import Met
from cldiff.collect.views import View, views

FILTERS = {"departmentId": 6, "medium": "Paintings", "geoLocation": "China", "hasImages": "true"}
PAGE, REACHABLE = 500, 10_000


def find(source: Met, client: Client) -> Found:
    def page(offset: int) -> tuple[list[int], object]:
        if offset >= REACHABLE:
            raise Failed(f"the Met lists only the first {REACHABLE} matches; narrow the query")
        params = FILTERS | {"q": source.query or "*", "offset": offset, "limit": min(PAGE, REACHABLE - offset)}
        return client.json(f"{source.url}/v1.1/search", parse_page, params)

    def details(number: int) -> list[Record | Skipped]:
        return client.json(f"{source.url}/v1/objects/{number}", lambda item: parse(item, source), lasting=True)

    return each(paged(page), str, details)


def parse_page(reply: Any) -> tuple[list[int], object]:
    return [int(number) for number in reply["objectIDs"] or []], reply["total"]


def parse(item: Any, source: Met) -> list[Record | Skipped]:
    name = str(item["objectID"])
    if item["isPublicDomain"] is not True:
        return [Skipped(name, "not in the public domain")]
    if "chin" not in joined(item.get("culture"), item.get("country"), item.get("artistNationality")).lower():
        return [Skipped(name, "not Chinese")]
    record = Record(
        id=name,
        work=whole_work(item.get("accessionNumber") or name),
        title=plain(item.get("title")),
        artist=joined(item.get("artistPrefix"), item.get("artistDisplayName"), by=" "),
        date=joined(item.get("objectDate") or item.get("period")),
        rights="CC0",
        credit=joined("The Metropolitan Museum of Art", item.get("creditLine")),
        page_url=joined(item.get("objectURL")),
    )
    return views(map(View, [item["primaryImage"], *(item.get("additionalImages") or [])]), source.views, record)
