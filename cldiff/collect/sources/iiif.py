"""Any IIIF manifests or collections, in Presentation version 2 or 3."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cldiff.collect.client import Client
from cldiff.collect.iiif.credits import describe
from cldiff.collect.iiif.manifest import images
from cldiff.collect.iiif.values import identity, listed, resources, types
from cldiff.collect.listing import each
from cldiff.collect.records import Failed, Found
from cldiff.collect.settings import Iiif, urls

MAX_DOCUMENTS = 100_000
MEMBERS = ("items", "members", "manifests", "collections", "first", "next")


def find(source: Iiif, client: Client) -> Found:
    queue = list(dict.fromkeys(urls(source)))
    wholes = dict.fromkeys(queue, "")  # For each document, the multi-part collection that it is a part of.

    def load(url: str) -> Any:
        return client.json(url, _typed)

    def enqueue(collection: Any, url: str, whole: str) -> None:
        if "multi-part" in listed(collection.get("behavior") or collection.get("viewingHint")):
            whole = whole or url
        for member in (member for key in MEMBERS for member in resources(collection.get(key))):
            if "Collection" in types(member) and any(map(member.get, MEMBERS)):  # Its own URL need not answer.
                enqueue(member, identity(member), whole)
            elif (address := identity(member)) not in wholes:
                wholes[address] = whole
                queue.append(address)

    def read(url: str) -> Found:
        document = load(url)
        if "Collection" in types(document):
            enqueue(document, url, wholes[url])
        elif "Manifest" in types(document):
            yield from images(document, replace(describe(document, url), work=wholes[url] or url), source, load)
        else:
            raise Failed(f"it is a {min(types(document))}, not a manifest or collection")

    def documents() -> Iterator[str]:
        for count, url in enumerate(queue):
            if count == MAX_DOCUMENTS:
                raise Failed(f"the collection has more than {MAX_DOCUMENTS} manifests; name a part of it")
            yield url

    return each(documents(), str, read)


def _typed(document: Any) -> Any:
    if not types(document):
        raise ValueError("it has no IIIF type")
    return document
