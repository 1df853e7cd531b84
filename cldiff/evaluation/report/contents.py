"""What the report's tables say."""

from collections.abc import Sequence

from cldiff.evaluation.report.entries import MethodEntry, Pair
from cldiff.evaluation.report.table import Column, Table, Value
from cldiff.evaluation.report.timing import Times, own_time
from cldiff.evaluation.scores import METRICS, Mode
from cldiff.evaluation.statistics import paired

SECONDS = Column("Seconds", 3)
Contrasts = Sequence[tuple[str, Mode]]


def contrasts(perceptual: str) -> Contrasts:
    """What two methods are compared on: fidelity at its best, and looks and colour as a user gets them."""
    return [("psnr", "faithful"), ("ssim", "faithful"), (perceptual, "default"), ("colour_error", "default")]


def _score_column(metric: str) -> Column:
    about = METRICS[metric]
    return Column(about.title, about.digits, 0 if about.pattern else about.sign)


def _difference_column(metric: str) -> Column:
    return Column(f"Δ {METRICS[metric].title}", METRICS[metric].digits + 1)


def results(entries: Sequence[MethodEntry], kind: str, times: Times) -> Table:
    scale = entries[0].scale
    metrics = [metric for metric in METRICS if any(e.mean(metric, "default", kind) is not None for e in entries)]
    rows: list[list[Value]] = [
        [
            entry.title,
            f"{entry.scores.textures[mode]:g}" if entry.scores.steps else "",
            *(entry.mean(metric, mode, kind) for metric in metrics),
            own_time(times, entry, entry.scores.textures[mode]),
            entry.budget,
        ]
        for entry in entries
        if kind in entry.scores.inputs
        for mode in entry.modes
    ]
    columns = [Column("Method"), Column("Texture"), *map(_score_column, metrics), SECONDS, Column("Training")]
    return Table(f"results-x{scale}-{kind}", f"×{scale}, {kind} input", columns, rows)


def differences(name: str, title: str, pairs: Sequence[Pair], kind: str, perceptual: str) -> Table:
    rows: list[list[Value]] = [
        [
            f"×{pair.first.scale}",
            f"{pair.first.title} − {pair.second.title}",
            len(pair.runs),
            *(pair.difference(metric, mode, kind) for metric, mode in contrasts(perceptual)),
        ]
        for pair in pairs
        if kind in pair.first.scores.inputs and kind in pair.second.scores.inputs
    ]
    columns = [Column("Scale"), Column("Difference"), Column("Seeds", 0)]
    columns += [_difference_column(metric) for metric, _ in contrasts(perceptual)]
    return Table(f"{name}-{kind}", f"{title}, {kind} input", columns, rows)


def sampling_steps(entries: Sequence[MethodEntry], times: Times, perceptual: str) -> Table:
    """Each count beside the network's own, with the same weights and the same noise."""
    metrics, compared = ("psnr", "ssim", perceptual, "colour_error"), ("psnr", perceptual)
    rows: list[list[Value]] = []
    for entry in entries:
        scores = entry.scores
        if len(scores.step_counts) < 2 or perceptual not in scores.metrics:
            continue
        own = {metric: scores.values(metric, "test", "default", "clean") for metric in compared}
        for steps in scores.step_counts:
            values = {metric: scores.values(metric, "test", "default", "clean", steps) for metric in metrics}
            changes = [paired([values[m][key] - value for key, value in own[m].items()]) for m in compared]
            rows.append(
                [
                    f"×{entry.scale}",
                    entry.label("default"),
                    steps,
                    *(sum(values[metric].values()) / len(values[metric]) for metric in metrics),
                    *(None if steps == scores.steps else change for change in changes),
                    times[entry, scores.textures["default"], steps],
                ]
            )
    columns = [Column("Scale"), Column("Method"), Column("Steps", 0)]
    columns += [Column(METRICS[metric].title, METRICS[metric].digits) for metric in metrics]
    columns += [*map(_difference_column, compared), SECONDS]
    return Table("sampling-steps", "Sampling steps against the default count, clean input, first seed", columns, rows)


def budgets(entries: Sequence[MethodEntry]) -> Table:
    rows: list[list[Value]] = [
        [
            f"×{entry.scale}",
            entry.title,
            ", ".join(map(str, entry.runs)),
            entry.training["parameters"],
            "; ".join(f"{name} {p.steps:,} × {p.batch} × {p.patch} px" for name, p in entry.phases.items()),
            entry.training["seconds"],
            entry.training["device"],
        ]
        for entry in entries
        if entry.training
    ]
    columns = [Column("Scale"), Column("Method"), Column("Seeds"), Column("Parameters", 0)]
    columns += [Column("Steps × batch × input patch"), Column("Seconds, first seed", 0), Column("Device")]
    return Table("training", "Training budgets", columns, rows)
