"""The images that a manifest paints on its canvases."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urldefrag

from cldiff.collect.iiif.credits import credit
from cldiff.collect.iiif.rights import refusal, rights_of
from cldiff.collect.iiif.values import identity, resources, types
from cldiff.collect.listing import each
from cldiff.collect.records import Found, Record, Skipped
from cldiff.collect.settings import Iiif
from cldiff.collect.views import View, within_cap

Load = Callable[[str], Any]
"""Gives the document at a URL."""
Lineage = list[Any]
"""The resources from a manifest down to one of its images. Each may state rights and a credit."""


def images(manifest: Any, work: Record, source: Iiif, load: Load) -> list[Record | Skipped]:
    offers: dict[str, tuple[Record, View]] = {}  # By location, since sequences and canvases may repeat an image.
    described = {
        identity(one) for key in ("service", "services") for one in resources(manifest.get(key)) if _named(one)
    }

    def read(name: str, sequence: Any) -> Found:
        canvases = resources(sequence.get("canvases") or sequence.get("items"))
        painted = ([manifest, sequence, canvas, *below] for canvas in canvases for below in _painted(canvas, load))
        for number, lineage in enumerate(painted, 1):
            rights = next(filter(None, map(rights_of, reversed(lineage))), "")
            if reason := refusal(rights, source):
                yield Skipped(f"{name}#{number}", reason)
                continue
            about = replace(work, id=f"{name}#{number}", rights=rights, credit=credit(work, lineage, rights))
            record = _located(about, lineage, described)
            size = lineage[2].get("width"), lineage[2].get("height")  # The canvas's; the image's may be a preview's.
            offers.setdefault(record.location, (record, View(record.location, *size)))

    def further(sequence: Any) -> Found:
        return read(identity(sequence), _embedded(sequence, "canvases", load))

    first, *others = resources(manifest.get("sequences")) or [manifest]
    skipped = [*read(work.id, first if first is manifest else _embedded(first, "canvases", load))]
    skipped += each(filter(_named, others), identity, further)
    found = [*within_cap([*offers.values()], source.views), *skipped]
    return found or [Skipped(work.id, "no images")]


def _named(resource: Any) -> bool:
    return bool(resource.get("id") or resource.get("@id"))


def _embedded(resource: Any, content: str, load: Load) -> Any:
    """The whole of a resource that may be only a reference."""
    return resource if content in resource or not _named(resource) else load(identity(resource))


def _painted(canvas: Any, load: Load) -> Iterator[Lineage]:
    pages = [_embedded(page, "items", load) for page in resources(canvas.get("items"))]
    for annotation in resources(canvas.get("images")) or [
        one for page in pages for one in resources(page.get("items"))
    ]:
        if "painting" in str(annotation.get("motivation") or "painting"):
            for body in resources(annotation.get("resource") or annotation.get("body")):
                yield from _unwrapped(body)


def _unwrapped(body: Any) -> Iterator[Lineage]:
    """A choice gives its first image, since the others are X-rays and the like. A part gives its whole image."""
    inner = [one for key in ("full", "source", "default", "items", "item") for one in resources(body.get(key))]
    if types(body) & {"Choice", "SpecificResource", "Composite", "List"}:
        found = [[body, *below] for one in inner for below in _unwrapped(one)]
        yield from found[:1] if "Choice" in types(body) else found
    elif "Image" in str(types(body)) or (not types(body) and (body.get("format") or "image/").startswith("image/")):
        yield [body]


def _located(record: Record, lineage: Lineage, described: set[str]) -> Record:
    services = [one for holder in lineage[3:] for one in resources(holder.get("service")) if _named(one)]
    if stated := [one for one in services if _serves_images(one)]:
        return replace(record, via="iiif", location=identity(stated[-1]))
    file = urldefrag(identity(lineage[-1])).url
    # A service that is only a URI may be of any kind, unless the manifest describes it elsewhere.
    if bare := [identity(one) for one in services if len(one) == 1 and identity(one) not in described]:
        return replace(record, via="iiif", location=max(bare, key=file.startswith), fallback=file)
    return replace(record, location=file)


def _serves_images(service: Any) -> bool:
    about = str([service.get(key) for key in ("type", "@type", "@context", "profile")])
    return any(sign in about for sign in ("ImageService", "api/image", "image-api", "level"))
