"""Which images are one work, and what the record says of each work's past."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from scipy.cluster.hierarchy import DisjointSet

from cldiff.dataset.select.albums import albums, is_file_name
from cldiff.dataset.select.ledger import Ledger
from cldiff.dataset.select.originals import Original


@dataclass(eq=False)
class Work:
    """The images in the collection that a work id, an album's name, a copy or an overlap ties together."""

    originals: list[Original] = field(default_factory=list)
    entries: set[tuple[str, str]] = field(default_factory=set)
    """Its entries in the ledger: of its images, and of their copies and leaves that have left."""
    earlier: set[str] = field(default_factory=set)
    """The sides that it has been on."""
    side: str = ""

    @property
    def name(self) -> str:
        return min(one.album or one.work_id for one in self.originals if one.verdict == "kept")

    @property
    def stated(self) -> set[str]:
        return {original.stated_split for original in self.originals if original.stated_split}

    @property
    def seen_by_shipped(self) -> bool:
        return any(original.seen_by_shipped for original in self.originals)


def find_works(originals: Sequence[Original], links: Iterable[tuple[str, str]], ledger: Ledger) -> list[Work]:
    """The works that have a kept image. `links` pairs the SHA-256 of copies and of images that overlap.

    A picture is known by its content. The ids in the ledger can bind a work to a side, but never join two works.
    """
    # An unreadable or blank file, such as a service's placeholder, does not tie the works that it was served for.
    pictures = [original for original in originals if original.scan and original.scan.sharpness]
    present = {original.sha256 for original in pictures}
    sets = DisjointSet([*present, *ledger.scans])
    first: dict[str, str] = {}
    for a, b in (*links, *((first.setdefault(one.album or one.work_id, one.sha256), one.sha256) for one in pictures)):
        if a in sets and b in sets:
            sets.merge(a, b)
    works: dict[str, Work] = defaultdict(Work)
    for original in pictures:
        works[sets[original.sha256]].originals.append(original)

    work_ids = {work_id for work_id, _ in ledger.sides} | {original.work_id for original in pictures}
    lasting = {work_id: work_id for work_id in work_ids if not is_file_name(work_id)} | albums(work_ids)
    by_id = defaultdict(list)
    for work_id, digest in ledger.sides:
        works[sets[digest]].entries.add((work_id, digest))
        if work_id in lasting:
            by_id[lasting[work_id]].append((work_id, digest))

    def namesakes(work_ids: Iterable[str]) -> set[tuple[str, str]]:
        return {entry for name in {lasting.get(work_id, "") for work_id in work_ids} for entry in by_id[name]}

    in_use = [work for work in works.values() if any(original.verdict == "kept" for original in work.originals)]
    for work in in_use:
        own = [one.work_id for one in work.originals] + [entry[0] for entry in work.entries if entry[1] not in present]
        work.entries |= {entry for entry in namesakes(own) if entry[1] not in present}
        # An id that an image in the collection no longer has says nothing of known images, but may of a new one.
        inherited = namesakes(one.work_id for one in work.originals if one.sha256 not in ledger.scans)
        work.earlier = {ledger.sides[entry] for entry in work.entries | inherited}
        name, seen = work.name, work.seen_by_shipped
        for original in work.originals:
            original.work, original.seen_by_shipped = name, seen
    return in_use
