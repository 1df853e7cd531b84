"""Puts the report together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import jinja2
import torch

from cldiff.errors import CLDiffError
from cldiff.evaluation.report import charts, contents, galleries
from cldiff.evaluation.report.answer import answer, effect
from cldiff.evaluation.report.entries import KIND_TITLES, MethodEntry, Pair, ablations, read_entries, unablated
from cldiff.evaluation.report.table import escaped
from cldiff.evaluation.report.timing import Times, time_entries
from cldiff.evaluation.scores import METRICS, Scores
from cldiff.evaluation.scoring.held_out import Case, read_cases, shown
from cldiff.files import read_json
from cldiff.model.device import best_device, device_name, exact_inference
from cldiff.model.tensors import to_tensor

SYNTHETIC = "The data includes the synthetic sample that CLDiff draws itself. Take no claim about quality from it."
NOTHING_LEFT = "No method can be judged, since no test image is new to the shipped models. Add scans of other works."
FAR_BEHIND = 6
"""Decibels under the median method."""


@dataclass(frozen=True)
class Comparison:
    """Everything at one scale."""

    scale: int
    entries: list[MethodEntry]
    cases: list[Case]

    @property
    def ablations(self) -> list[Pair]:
        return ablations(self.entries)

    @property
    def methods(self) -> list[MethodEntry]:
        return unablated(self.entries)

    @property
    def off_chart(self) -> list[MethodEntry]:
        """Methods so far behind that they would squeeze the others into one dot."""
        psnr = {entry: entry.scores.mean("psnr", "test", "faithful", "clean") for entry in self.methods}
        return [entry for entry, value in psnr.items() if value < median(psnr.values()) - FAR_BEHIND]

    @property
    def charted(self) -> list[MethodEntry]:
        return [entry for entry in self.methods if entry not in self.off_chart]

    @property
    def examples(self) -> list[Case]:
        return shown(self.cases)

    def crops(self, *, clean: bool) -> list[galleries.Strip]:
        columns = [(entry, mode) for entry in self.methods for mode in entry.modes]
        chosen = [case for case in self.examples if (case.kind == "clean") == clean]
        return [galleries.side_by_side(columns, self.cases, case) for case in chosen]

    def ablation_crops(self) -> list[galleries.Strip]:
        involved = dict.fromkeys(entry for pair in self.ablations for entry in (pair.first, pair.second))
        columns = [(entry, entry.modes[-1]) for entry in involved]
        return [galleries.side_by_side(columns, self.cases, self.examples[0])] if columns else []

    @property
    def whole_images(self) -> list[galleries.Strip]:
        return [galleries.whole(e, self.examples[0]) for e in self.entries if (e.folder / "whole.png").is_file()]


def _chains(comparison: Comparison) -> list[galleries.Strip]:
    """The forward process, and the reverse one of the first network of each kind that diffuses."""
    case = comparison.examples[0]
    first = {entry.network.get("kind"): entry for entry in reversed(comparison.entries)}
    reverse = [galleries.reverse_chain(first[kind], case) for kind in KIND_TITLES if kind in first]
    return [galleries.forward_chain(case), *reverse]


def _write_page(out: Path, **content: object) -> None:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    (out / "index.html").write_text(environment.get_template("page.html").render(content), encoding="utf-8")


def _time(comparisons: Sequence[Comparison]) -> Times:
    times: Times = {}
    with exact_inference():
        for comparison in comparisons:
            times |= time_entries(comparison.entries, to_tensor([comparison.examples[0].low]))
    return times


def _left_out(scores: Scores) -> list[str]:
    images = {row["image"]: row.get("seen_by_shipped", False) for row in scores.rows if row["split"] == "test"}
    if not scores.unseen_only or not (seen := sum(images.values())):
        return []
    return [
        f"Left out of every comparison: {seen} of the {len(images)} test images, which the shipped models trained on."
    ]


def _write_answer(out: Path, lines: Sequence[str]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (out / "answer.txt").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def build(
    methods: Mapping[str, Path | str], scores: Path, tiles: Path, pairs: Path, out: Path, *, synthetic: bool
) -> None:
    """`methods` gives each score folder's model folder, checkpoint, folder of results or name. The first one leads."""
    version = read_json(tiles / "tiles.json")["version"]
    entries = sorted(read_entries(methods, scores, version), key=lambda entry: entry.scale)
    if not entries:
        raise CLDiffError("There is nothing to report: params.yaml names no variant, baseline or checkpoint.")
    notes = [SYNTHETIC] * synthetic + _left_out(entries[0].scores)
    if not (count := len(entries[0].scores.values("psnr", "test", "faithful", "clean"))):
        _write_answer(out, [NOTHING_LEFT, *notes])
        _write_page(out, findings=[NOTHING_LEFT], notes=notes, comparisons=[])
        return
    inputs = list(dict.fromkeys(kind for entry in entries for kind in entry.scores.inputs))
    perceptual = entries[0].scores.perceptual_metric
    comparisons = [
        Comparison(s, [e for e in entries if e.scale == s], read_cases(tiles, pairs / f"x{s}", s, "test", inputs))
        for s in dict.fromkeys(entry.scale for entry in entries)
    ]
    times, device = _time(comparisons), device_name(best_device())
    if device == "CPU":
        device = f"the CPU (threads: {torch.get_num_threads()})"

    ablated = ablations(entries)
    rivals = [Pair(c.methods[0], other) for c in comparisons if c.methods[0].training for other in c.methods[1:]]
    groups = {
        **{f"x{c.scale}": [contents.results(c.entries, kind, times) for kind in inputs] for c in comparisons},
        "rivals": [
            contents.differences("differences", "Paired differences", rivals, kind, perceptual) for kind in inputs
        ],
        "ablation": [
            contents.differences("ablation", "Attention ablation", ablated, kind, perceptual) for kind in inputs
        ],
        "steps": [contents.sampling_steps(entries, times, perceptual)],
        "training": [contents.budgets(entries)],
    }
    groups = {name: [table for table in group if table.rows] for name, group in groups.items()}
    # Differences between pixel-space networks are on another scale, so they get their own chart.
    families = [[pair for pair in ablated if pair.first.network["kind"] == kind] for kind in KIND_TITLES]
    verdicts = [
        effect(f"×{p.first.scale}, {p.first.title} against {p.second.title}: the full attention", p, perceptual)
        for p in ablated
    ]
    height, width = comparisons[0].examples[0].ground_truth.shape[:2]
    devices = sorted({run.device for entry in entries for run in entry.runs.values()} - {""})
    conditions = (
        f"Test images: {count}. Data version: {version}. "
        + (f"Methods ran in float32 on {' and '.join(devices)}. " if devices else "")
        + f"Seconds are for one {width} × {height} result in float32 on {device}."
    )
    if any(entry.scores.textures["faithful"] for entry in entries):
        conditions += " A pixel-space network's time is extrapolated from two of its steps."

    findings = answer(entries, perceptual)
    _write_answer(out, [*findings, *notes])
    every_table = [table for group in groups.values() for table in group]
    for table in every_table:
        table.write_csv(out)
    preface = ["# CLDiff report\n", *(f"{escaped(line)}\n" for line in (*findings, *notes, conditions))]
    (out / "tables.md").write_text("\n".join(preface + [table.markdown() for table in every_table]), encoding="utf-8")
    _write_page(
        out,
        findings=findings,
        notes=notes,
        conditions=conditions,
        perceptual=METRICS[perceptual].title,
        comparisons=comparisons,
        tables=groups,
        verdicts=verdicts,
        score_charts={c.scale: charts.scores(c.charted, inputs, perceptual) for c in comparisons},
        time_charts={
            c.scale: charts.against_time(c.charted, times, perceptual, device)
            for c in comparisons
            if not all(e.is_folder for e in c.charted)
        },
        ablation_charts=[charts.ablation(family, perceptual) for family in families if family],
        chains=_chains(comparisons[-1]),
        augmentation=galleries.augmentation(tiles),
    )
