"""The report times every method itself, so that one axis never mixes devices or the loads of separate stages."""

from collections.abc import Sequence
from time import perf_counter

from torch import Tensor

from cldiff.evaluation.report.entries import MethodEntry
from cldiff.evaluation.scoring.evaluate import with_steps
from cldiff.methods.method import Method

Times = dict[tuple[MethodEntry, float, int | None], float]
"""Seconds an image, by entry, texture and sampling steps."""

TIMED_STEPS = 2
"""A network that can only sample is timed over this many of its steps, which all cost the same."""


def _seconds(method: Method, low: Tensor, texture: float) -> float:
    """The fastest of up to five runs, so the first one warms up. One run of several seconds needs no warming."""
    runs: list[float] = []
    while len(runs) < 5 and sum(runs) < (3 if len(runs) < 2 else 0.5):
        start = perf_counter()
        method.enlarge(low, texture=texture, seed=0)
        runs.append(perf_counter() - start)
    return min(runs)


def time_entries(entries: Sequence[MethodEntry], low: Tensor) -> Times:
    times: Times = {}
    for entry in (entry for entry in entries if not entry.is_folder):
        method = entry.load()
        for texture, steps in dict.fromkeys((row["texture"], row["steps"]) for row in entry.scores.rows):
            timed = TIMED_STEPS if method.samples_only else steps
            seconds = _seconds(with_steps(method, timed), low, texture)
            times[entry, texture, steps] = seconds * steps / timed if steps else seconds
    return times


def own_time(times: Times, entry: MethodEntry, texture: float) -> float | None:
    return times.get((entry, texture, entry.scores.steps))
