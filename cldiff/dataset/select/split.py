"""The split by work. No leaf, crop or copy of a work is on two sides, and nothing trained on is ever held out."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from cldiff.dataset.select.grouping import Work
from cldiff.dataset.select.ledger import SIDES, Ledger
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.errors import CLDiffError


class TooFewWorks(CLDiffError):
    """No work is free to train on, or none to test on."""


def split(settings: DedupeSettings, works: Sequence[Work], ledger: Ledger) -> list[str]:
    """Give each work and its originals a side, and enter them in the ledger.

    Returns a notice for each work that is not where its source, or the last run, put it.
    """
    for work in works:
        work.side = "train" if "train" in work.earlier else _most_exposed(work.stated or work.earlier)
    _place_new(settings, works)
    moved = _fill_empty_side(works, "test", "val", leave=0) or _fill_empty_side(works, "val", "test", leave=1)
    sizes = Counter(work.side for work in works)
    if empty := [side for side in ("train", "test") if not sizes[side]]:
        raise TooFewWorks(
            f"No work is free for {' or '.join(empty)}; the collection has {len(works)}. Add scans of other works."
            " Leaves and copies of a work count once, and a work keeps the side that its source states or that it has"
            " been on."
        )
    notices = (
        [] if sizes["val"] else ["No work is free for val, so models go unvalidated. The next new work goes there."]
    )
    for work in works:
        if others := sorted((work.stated | work.earlier) - {work.side}):
            cause = "has been there" if work.side in work.earlier else "is put there by its source"
            why = f"{work.side} had no work left" if work is moved else f"it, or a copy or leaf, {cause}"
            notices.append(f"{work.name} is in {work.side}, not {' or '.join(others)}: {why}.")
        for original in work.originals:
            original.split = work.side
    # Two works may share an entry of an image that has left, and then the more exposed side is the last to be written.
    ledger.sides |= {
        entry: side for side in SIDES[::-1] for work in works if work.side == side for entry in work.entries
    }
    originals = [original for work in works for original in work.originals]
    ledger.enter(
        {(one.work_id, one.sha256): one.split for one in originals},
        {one.sha256: one.scan for one in originals if one.scan},
    )
    return notices


def fewest_held_out(settings: DedupeSettings, works: int) -> dict[str, int]:
    """Enough for a confidence interval as soon as the collection can spare them: 2 test works of 6, 3 and 2 of 10."""
    wanted = {"test": min(5, (works + 2) // 4), "val": min(3, (works + 2) // 6)}
    return {side: max(1, count if getattr(settings, side) else 0) for side, count in wanted.items()}


def _most_exposed(sides: set[str]) -> str:
    return min(sides, key=SIDES.index, default="")


def _draw(work: Work) -> float:
    """A number from 0 to 1 that depends on the name alone."""
    return int.from_bytes(hashlib.sha256(work.name.encode()).digest()[:6]) / 2**48


def _place_new(settings: DedupeSettings, works: Sequence[Work]) -> None:
    """The draw sets how many new works are held out. Those that the shipped models have not seen go first."""
    draws = {work: _draw(work) for work in works if not work.side}
    for work in draws:
        work.side = "train"
    sizes = Counter(work.side for work in works)
    unseen = Counter(work.side for work in works if not work.seen_by_shipped)
    fewest = fewest_held_out(settings, len(works))
    wanted = {
        "test": max(fewest["test"], sizes["test"] + sum(draw < settings.test for draw in draws.values())),
        "val": max(fewest["val"], sizes["val"] + sum(draw >= 1 - settings.val for draw in draws.values())),
    }
    queues = {
        side: iter(sorted(draws, key=lambda work: (work.seen_by_shipped, sign * draws[work])))
        for side, sign in (("test", 1), ("val", -1))
    }
    while queues and sizes["train"] > 1:
        side = min(queues, key=lambda side: sizes[side] / wanted[side])
        new = next((work for work in queues[side] if work.side == "train"), None)
        if new and (sizes[side] < wanted[side] or (unseen[side] < fewest[side] and not new.seen_by_shipped)):
            new.side = side
            sizes.update({side: 1, "train": -1})
            unseen[side] += not new.seen_by_shipped
        else:
            del queues[side]


def _fill_empty_side(works: Sequence[Work], side: str, other: str, leave: int) -> Work | None:
    """Move a work to an empty held-out side from the other one, if that has more than it must keep."""
    there = [work for work in works if work.side == other]
    if len(there) <= leave or any(work.side == side for work in works):
        return None
    if work := min((work for work in there if not work.stated), key=_draw, default=None):
        work.side = side
    return work
