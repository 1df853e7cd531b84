"""The images of any gallery web page and its next pages. The client obeys the site's robots.txt."""

import re
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from urllib.parse import urldefrag, urljoin, urlsplit

from bs4 import BeautifulSoup, Tag

from cldiff.collect.addresses import host_name
from cldiff.collect.client import Client, Reply
from cldiff.collect.listing import each, joined, soup
from cldiff.collect.records import Failed, Found, Record, Skipped, Unusable
from cldiff.collect.settings import Gallery
from cldiff.images.folders import is_image

NEXT = re.compile(r"(next( page)?|older( posts)?|下一?[页頁])\W*|[›»→>]", re.IGNORECASE)
OPTED_OUT = re.compile(r"\b(noai|noimageai|noimageindex|none)\b", re.IGNORECASE)
ICON = 64
"""An image laid out smaller than this, with no larger form, is part of the site and no painting."""


@dataclass(frozen=True)
class WebPage:
    images: dict[str, str]
    """Each image's URL and caption."""
    lead: dict[str, str]
    """Its `og:image`."""
    works: list[str]
    next: str | None


def find(source: Gallery, client: Client) -> Found:
    queue = [source.url]

    def records(url: str, images: dict[str, str], work: str = "") -> list[Record | Skipped]:
        if not images:
            raise Failed(f"{url} shows no images; it may be a block page, or need JavaScript")
        credit = host_name(url)
        return [
            Record(id=image, work=work or image, location=image, title=title, credit=credit, page_url=url)
            for image, title in images.items()
        ]

    def work_page(url: str) -> list[Record | Skipped]:
        page = client.reply(url, parse, lasting=True)
        return records(url, page.lead or page.images, url)

    def list_page(url: str) -> Found:
        page = client.reply(url, lambda reply: parse(reply, source.follow))
        if page.next and page.next not in queue and len(queue) < source.pages:
            queue.append(page.next)
        if source.follow and not page.works:
            raise Failed(f"nothing on {url} matches `follow`")
        yield from each(page.works, str, work_page) if source.follow else records(url, page.lead | page.images)

    return each(queue, str, list_page)


def parse(reply: Reply, follow: str | None = None) -> WebPage:
    header = Message()
    header["Content-Type"] = reply.content_type
    page = soup(reply.body, header.get_content_charset())
    if OPTED_OUT.search(_meta(page, "robots")):
        raise Unusable("the page asks robots to leave its images")
    base = urljoin(reply.url, str(tag["href"])) if (tag := page.select_one("base[href]")) else reply.url

    def absolute(link: object) -> str:
        with suppress(ValueError):
            url = urldefrag(urljoin(base, str(link).strip())).url
            return url if link and url.startswith(("http://", "https://")) else ""
        return ""

    def leads_to_picture(link: Tag) -> bool:
        return is_image(path := urlsplit(absolute(link["href"])).path) and "/File:" not in path

    images = {absolute(a["href"]): _caption(a.img or a) for a in page.select("a[href]") if leads_to_picture(a)}
    for image in page.select("img"):
        link = image.find_parent("a", href=True)
        if not (link and leads_to_picture(link)) and (url := absolute(_largest(image))):
            images.setdefault(url, _caption(image))
    lead = absolute(_meta(page, "og:image"))
    onward = page.select("[rel~=next][href], a.next[href], .next > a[href]") or [
        a for a in page.select("a[href]") if NEXT.fullmatch(a.get_text(strip=True))
    ]
    following = absolute(onward[0]["href"]) if onward else ""
    return WebPage(
        images=images,
        lead={lead: _meta(page, "og:title") or joined(page.title and page.title.get_text())} if lead else {},
        works=[url for link in page.select(follow) if (url := absolute(link.get("href")))] if follow else [],
        next=following if urlsplit(following).netloc == urlsplit(reply.url).netloc else None,
    )


def _meta(page: BeautifulSoup, name: str) -> str:
    tag = page.select_one(f'meta[property="{name}" i], meta[name="{name}" i]')
    return str(tag.get("content", "")) if tag else ""


def _caption(tag: Tag) -> str:
    figure = tag.find_parent("figure")
    caption = figure.figcaption if figure and figure.figcaption else tag
    return str(caption.get_text(" ", strip=True) or tag.get("alt") or tag.get("title") or "")


def _largest(image: Tag) -> object:
    picture = image.find_parent("picture")
    offers = []
    for tag in [image, *(picture.select("source") if picture else [])]:
        srcset = str(tag.get("data-srcset") or tag.get("srcset") or "")
        for url, size, unit in re.findall(r"[\s,]*(\S*[^\s,])(?:\s+(\d+\.?\d*)([wx]))?\s*(?:,|$)", srcset):
            offers.append((unit == "w", float(size or 1), url))
    lazy = next(filter(None, map(image.get, ("data-full", "data-original", "data-src", "data-lazy-src"))), None)
    if offers or lazy:
        return max(offers, key=lambda offer: offer[:2])[2] if offers else lazy
    small = any(str(side).isdecimal() and int(str(side)) < ICON for side in (image.get("width"), image.get("height")))
    return None if small or str(image.get("src")).endswith(".svg") else image.get("src")
