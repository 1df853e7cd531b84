"""Which of an object's images to take."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from cldiff.collect.records import Record, Skipped
from cldiff.collect.settings import CollectSettings

TILE = 256
"""Pixels count as usable where they fill squares of this size, as the default training tiles do."""


@dataclass(frozen=True)
class View:
    """One image of an object, with its sizes as the reply gives them: numbers, strings, 0 or None."""

    url: str | None
    width: object = None
    height: object = None
    file_size: object = None
    fallback: str = ""

    @property
    def tiles(self) -> float:
        """An image of unknown size ranks below those that hold a tile, and above those that hold none."""
        width, height = _number(self.width), _number(self.height)
        return (width // TILE) * (height // TILE) if width and height else 0.5

    def fits(self, limits: CollectSettings) -> bool:
        pixels = _number(self.width) * _number(self.height)
        return _number(self.file_size) <= limits.max_image_mb * 1e6 and pixels <= limits.max_megapixels * 1e6


def views(offered: Iterable[View], most: int | None, record: Record) -> list[Record | Skipped]:
    """The record of an object, once for each of its images. Strips are left, unless it has nothing else."""
    distinct = {view.url: view for view in offered if view.url}
    if not distinct:
        return [Skipped(record.id, "no image that may be used")]
    offers = [
        (replace(record, id=f"{record.id}#{number}", location=url, fallback=view.fallback), view)
        for number, (url, view) in enumerate(distinct.items(), 1)
    ]
    if not (usable := [offer for offer in offers if offer[1].tiles]):
        return within_cap(offers, most)
    return within_cap(usable, most) + [
        Skipped(strip.id, f"only {view.width} x {view.height} px, and the object has larger images", "passed over")
        for strip, view in offers
        if not view.tiles
    ]


def within_cap(offers: list[tuple[Record, View]], most: int | None) -> list[Record | Skipped]:
    """The `most` records with the most usable pixels, in their own order."""
    best = {record.id for record, _ in sorted(offers, key=lambda offer: -offer[1].tiles)[:most]}
    reason = f"not among the {most} `views` with the most usable pixels"
    return [record if record.id in best else Skipped(record.id, reason, "passed over") for record, _ in offers]


def _number(value: object) -> int:
    return int(str(value)) if re.fullmatch(r"\d{1,18}", str(value)) else 0
