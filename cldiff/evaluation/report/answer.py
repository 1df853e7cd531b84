"""The report's findings in words: which method won, and whether attention or adapting helped."""

from collections.abc import Iterable, Iterator, Sequence

from cldiff.evaluation.report.contents import contrasts
from cldiff.evaluation.report.entries import MethodEntry, Pair, ablations, adaptations, unablated
from cldiff.evaluation.scores import METRICS, Mode
from cldiff.evaluation.statistics import Interval

NAMES = {"psnr": "PSNR", "texture_error": "texture error", "colour_error": "colour error"}
EFFECTS = {
    frozenset[bool](): "made no measurable difference",
    frozenset({True}): "helped",
    frozenset({False}): "did harm",
    frozenset({True, False}): "had mixed effects",
}


def _name(metric: str) -> str:
    return NAMES.get(metric, METRICS[metric].title)


def _amount(metric: str, value: float) -> str:
    return f"{value:.{METRICS[metric].digits}f}" + " dB" * (metric == "psnr")


def _size(metric: str, interval: Interval) -> str:
    return f"{abs(interval.mean):.{METRICS[metric].digits}f} ± {_amount(metric, interval.high - interval.mean)}"


def _matters(metric: str, interval: Interval | None) -> bool:
    """Measurable, and large enough to show in the tables of scores."""
    return bool(interval and interval.measurable and round(interval.mean, METRICS[metric].digits))


def _listed(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def _ranked(entries: Sequence[MethodEntry], metric: str, mode: Mode, kind: str) -> list[tuple[MethodEntry, float]]:
    means = [(entry, mean) for entry in entries if (mean := entry.mean(metric, mode, kind)) is not None]
    return sorted(means, key=lambda item: -METRICS[metric].sign * item[1])


def winner(entries: Sequence[MethodEntry], metric: str, mode: Mode, quality: str) -> str:
    """The best on clean input and its lead over the next, and whether another leads on a degraded input."""
    (best, value), *others = _ranked(entries, metric, mode, "clean")
    score = f"{_name(metric)} {_amount(metric, value)}"
    if not others:
        return f"{best.label(mode)} has {score} on clean input, and nothing to be compared with."
    second, next_value = others[0]
    lead = Pair(best, second).difference(metric, mode, "clean")
    if lead and _matters(metric, lead):
        text = f"{best.label(mode)} {quality}: {score} on clean input, {_size(metric, lead)} better than "
        text += f"{second.label(mode)}."
    else:
        text = f"No clear winner by {_name(metric)}: {best.label(mode)} has {_amount(metric, value)} on clean input, "
        text += f"which is not measurably better than {_amount(metric, next_value)} for {second.label(mode)}."
        behind = [e.title for e, _ in others if _matters(metric, Pair(best, e).difference(metric, mode, "clean"))]
        text += f" It does beat {_listed(behind)}." if behind else ""
    for kind in best.scores.inputs:
        if (ranking := _ranked(entries, metric, mode, kind)) and ranking[0][0] is not best:
            text += f" On {kind} input, {ranking[0][0].title} has the best mean."
    return text


def effect(subject: str, pair: Pair, perceptual: str) -> str:
    """What the one difference between the two sides of a pair did, on each input."""
    if len(pair.first.scores.values("psnr", "test", "faithful", "clean")) < 2:
        return f"{subject} cannot be judged on a single test image."
    kinds_by_effect: dict[str, list[str]] = {}
    details, measurable = [], False
    for kind in (kind for kind in pair.first.scores.inputs if kind in pair.second.scores.inputs):
        better = set()
        for metric, mode in contrasts(perceptual):
            if (interval := pair.difference(metric, mode, kind)) and _matters(metric, interval):
                better.add(good := interval.mean * METRICS[metric].sign > 0)
                if kind == "clean":
                    details.append(f"{_name(metric)} is {'better' if good else 'worse'} by {_size(metric, interval)}")
        kinds_by_effect.setdefault(EFFECTS[frozenset(better)], []).append(kind)
        measurable |= bool(better)
    text = f"{subject} " + "; it ".join(f"{did} on {_listed(kinds)} input" for did, kinds in kinds_by_effect.items())
    if details:
        text += f". On clean input, {_listed(details)}"
    if measurable and len(pair.runs) == 1:
        text += ". This is one training seed, and another could differ"
    return text + "."


def _at_one_scale(entries: Sequence[MethodEntry], perceptual: str) -> Iterator[str]:
    methods = unablated(entries)
    yield winner(methods, "psnr", "faithful", "is the most faithful")
    if len(_ranked(methods, perceptual, "default", "clean")) > 1:
        quality = "looks most like the painting" if perceptual == "lpips" else "has the truest amount of fine detail"
        yield winner(methods, perceptual, "default", quality)
    for pair in adaptations(entries):
        yield effect(f"Adapting ({pair.first.title} against {pair.second.title})", pair, perceptual)
    for pair in ablations(entries):
        if pair.second.network["attention"] == "none":
            yield effect(f"Attention ({pair.first.title} against {pair.second.title})", pair, perceptual)
    for entry in entries:
        if entry.training and (faults := entry.scores.failed_checks("test")):
            yield f"Beware: {entry.title} {_listed(faults)}."


def answer(entries: Sequence[MethodEntry], perceptual: str) -> list[str]:
    """A line a finding. CLDiff* is explained where it first appears."""
    lines = [
        f"×{scale}: {line}"
        for scale in dict.fromkeys(entry.scale for entry in entries)
        for line in _at_one_scale([entry for entry in entries if entry.scale == scale], perceptual)
    ]
    for number, line in enumerate(lines):
        if "CLDiff*" in line:
            lines[number] += " CLDiff* is the paper's name for CLDiff without attention."
            break
    return lines
