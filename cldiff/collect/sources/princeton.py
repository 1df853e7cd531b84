"""Princeton University Art Museum, which states no licence."""

from typing import Any

from cldiff.collect.client import Client
from cldiff.collect.listing import each, joined, paged, plain, whole_work
from cldiff.collect.records import Found, Record, Skipped
from cldiff.collect.settings import Princeton
from cldiff.collect.views import View, views

FILTERS = {"type": "artobjects", "size": 500, "sort": "objectid", "sortorder": "ASC"}


def find(source: Princeton, client: Client) -> Found:
    def page(offset: int) -> tuple[list[int], object]:
        params = FILTERS | {"q": joined("Chinese", source.query, by=" "), "from": offset}
        return client.json(f"{source.url}/search", parse_page, params)

    def details(number: int) -> list[Record | Skipped]:
        def chosen(item: Any) -> list[Record | Skipped]:
            return parse(item, source) if wanted(item, source.query) else [Skipped(str(number), "outside the query")]

        return client.json(f"{source.url}/objects/{number}", chosen, lasting=True)

    return each(paged(page), str, details)


def parse_page(reply: Any) -> tuple[list[int], object]:
    total = reply["hits"].get("total")
    numbers = [int(hit["_source"]["objectid"]) for hit in reply["hits"]["hits"]]
    return numbers, total.get("value") if isinstance(total, dict) else total


def wanted(item: Any, query: str) -> bool:
    """The search may match any one word, so the query is checked again here."""
    cultures = [term.get("culture") for term in item.get("cultureterms") or []]
    about = joined(item["displaytitle"], *(term.get("term") for term in item.get("terms") or [])).casefold()
    return (
        (item["department"], item["classification"]) == ("Asian Art", "Paintings")
        and "Chinese" in joined(*cultures, item.get("displayculture"), item.get("displaymaker"))
        and all(word in about for word in query.casefold().split())
    )


def parse(item: Any, source: Princeton) -> list[Record | Skipped]:
    name = str(item["objectid"])
    if item.get("restrictions") or item.get("creditlinerepro") or str(item.get("nowebuse")).lower() == "true":
        return [Skipped(name, "restricted or under copyright")]
    media = sorted(item.get("media") or [], key=lambda one: (not one.get("isprimary"), one.get("rank") or 0))
    free = [one["uri"] for one in media if one.get("mediatypeid") == 1 and not one.get("restrictions")]
    record = Record(
        id=name,
        work=whole_work(item.get("objectnumber") or name, item.get("displaytitle"), item.get("medium")),
        title=plain(item.get("displaytitle")),
        artist=joined(item.get("displaymaker")),
        date=joined(item.get("displaydate")),
        credit=joined("Princeton University Art Museum", item.get("creditline")),
        page_url=f"https://artmuseum.princeton.edu/collections/objects/{name}",
    )
    bases = free if media else item.get("primaryimage") or []
    return views((View(f"{base}/full/max/0/default.jpg") for base in bases), source.views, record)
