"""A manifest's title, artist, date, credit and page. The specification leaves the labels of `metadata` free."""

import re
from typing import Any
from urllib.parse import urljoin, urlsplit

from cldiff.collect.iiif.rights import TAIWAN, is_licence
from cldiff.collect.iiif.values import identity, listed, resources, text, texts
from cldiff.collect.listing import joined
from cldiff.collect.records import Record

ARTIST = r"(artist|creator|author|maker|painter)s?\b|作者"
HOLDERS = {"digitalarchive.npm.gov.tw": "National Palace Museum, Taipei (國立故宮博物院)"}
"""Those whose licence asks for a credit that their manifests do not give."""


def describe(manifest: Any, url: str) -> Record:
    # Harvard lists everyone under People, as "Artist: Guo Xi".
    people = [person.partition(":") for person in _metadata(manifest, "people")]
    artists = _metadata(manifest, ARTIST) or [name for role, _, name in people if re.match(ARTIST, role.lower())]
    links = [link for key in ("homepage", "related", "rendering") for link in resources(manifest.get(key))]
    pages = [identity(link) for link in links if (link.get("format") or "text/html").startswith("text/html")]
    return Record(
        id=url,
        work=url,
        title=joined(*_metadata(manifest, "(chinese )?title|題名|题名"), by="; ") or text(manifest.get("label")),
        artist=joined(*artists, by="; "),
        date=joined(*_metadata(manifest, "date|time$|年代|時代"), by="; "),
        credit=_holder(manifest, url),
        page_url=urljoin(url, pages[0]) if pages else url,
    )


def credit(work: Record, lineage: list[Any], rights: str) -> str:
    """Every statement that must be shown with an image, from its manifest down; failing those, who holds it."""
    statements = [one.get("attribution") or (one.get("requiredStatement") or {}).get("value") for one in lineage]
    stated = joined(*dict.fromkeys(map(text, statements)), by="; ") or work.credit
    return joined(stated, is_licence(TAIWAN, rights) and "under Taiwan's Open Government Data License")


def _holder(manifest: Any, url: str) -> str:
    providers = [text(agent.get("label")) for agent in resources(manifest.get("provider"))]
    named = joined(*providers or _metadata(manifest, "credit|repository|institution"), by="; ")
    host = urlsplit(manifest.get("id") or manifest.get("@id") or url).hostname or ""
    return HOLDERS.get(host) or named or host


def _metadata(manifest: Any, label: str) -> list[str]:
    pairs = [pair for pair in listed(manifest.get("metadata")) if pair]
    values = (texts(pair.get("value")) for pair in pairs if re.match(label, text(pair.get("label")).lower()))
    return next(filter(None, values), [])
