"""Which licence a IIIF resource states, and whether it is open."""

import functools
import re
from typing import Any

from cldiff.collect.iiif.values import identity, resources
from cldiff.collect.listing import soup
from cldiff.collect.settings import Iiif

TAIWAN = r"data\.gov\.tw/(en/)?license"
OPEN = (
    r"creativecommons\.org/(publicdomain|licenses/(by|by-sa|publicdomain)|(about|share-your-work/public-domain)/(pdm|cc0))",
    r"rightsstatements\.org/(vocab|page)/NoC-US",
    TAIWAN,
)


def rights_of(resource: Any) -> str:
    """The address of each licence, also where it is wrapped in a link."""
    stated = [identity(one).strip() for one in resources(resource.get("rights") or resource.get("license"))]
    return "; ".join(dict.fromkeys(url for one in stated for url in _addresses(one)))


@functools.lru_cache  # A manifest's licence is read again for every image.
def _addresses(licence: str) -> list[str]:
    return [str(link["href"]) for link in soup(licence).select("a[href]")] or [licence]


def is_licence(pattern: str, url: str) -> bool:
    return bool(re.match(rf"https?://(www\.)?{pattern}([/?#]|$)", url, re.IGNORECASE))


def refusal(rights: str, source: Iiif) -> str | None:
    """Why an image with these rights may not be taken."""
    is_open = all(any(is_licence(pattern, one) for pattern in OPEN) for one in rights.split("; "))
    if source.accept_unlicensed or (is_open if rights else source.rights):
        return None
    return f"no open licence ({rights or 'none stated'}); see `accept_unlicensed`"
