"""What a crawl keeps of the records of earlier ones. Museums delist works, and the collection should not shrink."""

import math
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from cldiff.collect.records import NO_LICENCE, Record, Skipped, object_of, read_rows, read_status
from cldiff.collect.settings import Source, urls

DESCRIPTIVE = {"split", "rights", "credit", "tiff"}
"""Settings that have no say in which images are asked for."""
CAPS = {"limit", "views", "pages", "accept_unlicensed"}
"""Settings that ask for more as they grow."""


def stated(source: Source) -> dict[str, Any]:
    """The settings that differ from their defaults, so that an upgrade's new fields and defaults are no change."""
    return {one.name: value for one in fields(source) if (value := getattr(source, one.name)) != one.default}


def asks_for_all(source: Source, before: dict[str, Any]) -> bool:
    """Whether a source asks for everything that it did under the settings that it stated before."""

    def covers(name: str, new: Any, old: Any) -> bool:
        if name in CAPS:
            return (math.inf if new is None else new) >= (math.inf if old is None else old)
        new, old = (value if isinstance(value, list | tuple) else [value] for value in (new, old))
        return name in DESCRIPTIVE or all(one in new for one in old)

    return before["kind"] == source.kind and all(
        covers(one.name, getattr(source, one.name), before.get(one.name, one.default)) for one in fields(source)
    )


class Earlier:
    """The records in `folder`. A source on this machine has none to keep, as it lists all that there is."""

    def __init__(self, source: Source, folder: Path) -> None:
        self.source = source
        self.records = [Record(**row) for row in read_rows(folder / "records.jsonl")] if urls(source) else []
        self.settings = (self.records and read_status(folder).get("settings")) or stated(source)
        self.wanted = asks_for_all(source, self.settings)
        wanted = self.records if self.wanted else []
        self.works = {record.work for record in wanted}
        self._objects, self._images = {object_of(record.id) for record in wanted}, set(map(_image, wanted))

    def holds(self, record: Record) -> bool:
        """Whether its object is in the collection, even if its id or work is no longer spelt the same."""
        return object_of(record.id) in self._objects or _image(record) in self._images

    def kept(self, listed: Iterable[Record], skipped: Iterable[Skipped]) -> list[Record]:
        """Only an object that the service describes anew, or refuses, replaces what was collected of it."""
        listed, kinds = list(listed), {item.id: item.kind for item in skipped}
        refused = [name for name, kind in kinds.items() if kind == "refused"]
        works, images = {object_of(record.id): record.work for record in listed}, set(map(_image, listed))
        answered = {*works, *map(object_of, refused)}
        return [
            self._described(record, works.get(object_of(record.id), record.work))
            for record in self.records
            if _image(record) not in images
            and (object_of(record.id) not in answered or (self.wanted and kinds.get(record.id) == "passed over"))
        ]

    def _described(self, record: Record, work: str) -> Record:
        unstated = record.rights in (NO_LICENCE, self.settings.get("rights"))
        rights = (self.source.rights or NO_LICENCE) if unstated else record.rights
        return replace(record, work=work, split=self.source.split, rights=rights)


def _image(record: Record) -> tuple[str, str]:
    return record.location, record.version
