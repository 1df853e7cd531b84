"""A person's choices: the lists `dedupe.include` and `dedupe.exclude`, and the images that their entries name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cldiff.dataset.select.originals import Original
from cldiff.dataset.select.settings import DedupeSettings

LISTS = ("include", "exclude")
PIN_DIGITS = 12


def pinned(original: Original) -> str:
    """The entry that the review page writes: a key to read, and a hash that follows the file when it is renamed."""
    return f"{original.key}@{original.sha256[:PIN_DIGITS]}"


def names(original: Original) -> set[str]:
    return {original.key, original.work_id, original.album, original.sha256, pinned(original)} - {""}


@dataclass(frozen=True)
class Choices:
    include: dict[str, list[Original]]
    exclude: dict[str, list[Original]]
    """Each entry of a list, with the images that it names."""

    @classmethod
    def resolve(cls, settings: DedupeSettings, originals: Sequence[Original]) -> "Choices":
        by_name = defaultdict(list)
        by_pin: dict[str, list[Original]] = {}
        for original in originals:
            for name in names(original) - {original.sha256}:
                by_name[name].append(original)
            # Of identical files, a hash alone names the first.
            by_name.setdefault(original.sha256, [original])
            by_pin.setdefault(original.sha256[:PIN_DIGITS], [original])

        def named(entries: Sequence[str]) -> dict[str, list[Original]]:
            return {entry: by_name.get(entry) or by_pin.get(entry.rpartition("@")[2], []) for entry in entries}

        return cls(named(settings.include), named(settings.exclude))

    def images(self, name: str) -> set[Original]:
        return {original for named in getattr(self, name).values() for original in named}

    def warnings(self) -> list[str]:
        return [
            f"dedupe.{name}: {entry!r} names no image, so it has no effect. `cldiff review` can remove it."
            for name in LISTS
            for entry, named in getattr(self, name).items()
            if not named
        ]
