"""The split by work. No leaf, crop or copy of a work is on two sides, and nothing trained on is ever held out."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from scipy.cluster.hierarchy import DisjointSet

from cldiff.dataset.select.ledger import SIDES, Ledger
from cldiff.dataset.select.originals import Original
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.errors import CLDiffError


@dataclass
class Work:
    """All images, past and present, that a work id, a copy or an overlap ties together."""

    originals: list[Original] = field(default_factory=list)
    earlier: dict[tuple[str, str], str] = field(default_factory=dict)
    """Its entries in the ledger."""
    side: str = ""

    @property
    def name(self) -> str:
        return min(original.work for original in self.originals)

    @property
    def lot(self) -> float:
        """A number from 0 to 1 that depends on the name alone."""
        return int.from_bytes(hashlib.sha256(self.name.encode()).digest()[:6]) / 2**48

    @property
    def stated(self) -> set[str]:
        return {original.stated_split for original in self.originals if original.stated_split}

    def bound_side(self) -> str | None:
        """The side that the work's past or its source binds it to."""
        earlier = set(self.earlier.values())
        return "train" if "train" in earlier else min(self.stated or earlier, key=SIDES.index, default=None)


def split(
    settings: DedupeSettings, originals: Sequence[Original], links: Iterable[tuple[str, str]], ledger: Ledger
) -> list[str]:
    """Give the originals of each work in use its name and side, and enter them in the ledger.

    Returns a notice for each work that is not where its source, or the last run, put it.
    """
    works = _works(originals, links, ledger)
    for work in works:
        drawn = "test" if work.lot < settings.test else "val" if work.lot >= 1 - settings.val else "train"
        work.side = work.bound_side() or drawn
    if empty := _fill_empty_sides(works):
        dropped = Counter(original.reason.split(":")[0] for original in originals if original.verdict == "dropped")
        raise CLDiffError(
            f"The collection is too small to split: it needs {len(works) + len(empty)} works and has {len(works)}."
            f" No work is free for {' or '.join(empty)}. Leaves and copies of a work count once, and a work keeps the"
            f" side that its source states or that it has been on. Images: {len(originals)}"
            + "".join(f"; {reason}: {count}" for reason, count in dropped.most_common(5))
        )
    notices = []
    for work in works:
        name = work.name
        if others := sorted((work.stated | set(work.earlier.values())) - {work.side}):
            cause = "has been there" if work.side in work.earlier.values() else "is put there by its source"
            notices.append(f"{name} is in {work.side}, not {' or '.join(others)}: it, or a copy or leaf, {cause}.")
        ledger.sides |= dict.fromkeys(work.earlier, work.side)
        for original in work.originals:
            assert original.scan
            ledger.sides[original.work, original.sha256] = work.side
            ledger.scans[original.sha256] = original.scan
            original.work, original.split = name, work.side
    return notices


def _works(originals: Sequence[Original], links: Iterable[tuple[str, str]], ledger: Ledger) -> list[Work]:
    """The works that have a kept image."""
    # An unreadable or blank file, such as a service's placeholder, does not tie the works that it was served for.
    pictures = [original for original in originals if original.scan and original.scan.sharpness]
    entries = [*ledger.sides, *((original.work, original.sha256) for original in pictures)]
    sets = DisjointSet(digest for _, digest in entries)
    first: dict[str, str] = {}
    for a, b in (*links, *((first.setdefault(work, digest), digest) for work, digest in entries)):
        if a in sets and b in sets:
            sets.merge(a, b)
    works: dict[str, Work] = defaultdict(Work)
    for original in pictures:
        works[sets[original.sha256]].originals.append(original)
    for (work, digest), side in ledger.sides.items():
        works[sets[digest]].earlier[work, digest] = side
    return [work for work in works.values() if any(original.verdict == "kept" for original in work.originals)]


def _fill_empty_sides(works: Sequence[Work]) -> list[str]:
    """Move new works to the sides that the draw left empty, and return the sides that are empty still."""
    free = sorted((work for work in works if not work.bound_side()), key=lambda work: work.lot)
    empty = []
    for side in ("train", "test", "val"):
        sizes = Counter(work.side for work in works)
        if not sizes[side]:
            if spare := next((work for work in free if sizes[work.side] > 1), None):
                spare.side = side
            else:
                empty.append(side)
    return empty
