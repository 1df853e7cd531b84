"""Puts the report together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import jinja2
import torch

from cldiff.errors import CLDiffError
from cldiff.evaluation.report import charts, galleries, tables
from cldiff.evaluation.report.entries import Entry, Pair, ablations, read_entries
from cldiff.evaluation.report.timing import Times, time_entries
from cldiff.evaluation.scores import METRICS
from cldiff.evaluation.scoring.held_out import Case, read_cases, shown
from cldiff.files import read_json
from cldiff.model.device import best_device, device_name, exact_inference
from cldiff.model.tensors import to_tensor

SYNTHETIC = "The data includes the synthetic sample that CLDiff draws itself. Take no claim about quality from it."
FAR_BEHIND = 6
"""Decibels under the median method."""


@dataclass(frozen=True)
class Comparison:
    """Everything at one scale."""

    scale: int
    entries: list[Entry]
    cases: list[Case]

    @property
    def ablations(self) -> list[Pair]:
        return ablations(self.entries)

    @property
    def methods(self) -> list[Entry]:
        """Those that are more than an ablation of another."""
        ablated = [pair.second for pair in self.ablations]
        return [entry for entry in self.entries if entry not in ablated]

    @property
    def off_chart(self) -> list[Entry]:
        """Methods so far behind that they would squeeze the others into one dot."""
        psnr = {entry: entry.scores.mean("psnr", "test", "faithful", "clean") for entry in self.methods}
        return [entry for entry, value in psnr.items() if value < median(psnr.values()) - FAR_BEHIND]

    @property
    def charted(self) -> list[Entry]:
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
    reverse = [galleries.reverse_chain(first[kind], case) for kind in ("pixel", "refine") if kind in first]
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


def build(
    methods: Mapping[str, Path | str], scores: Path, tiles: Path, pairs: Path, out: Path, *, synthetic: bool
) -> None:
    """`methods` gives each score folder's model folder, checkpoint file or built-in name. The first one leads."""
    version = read_json(tiles / "tiles.json")["version"]
    entries = sorted(read_entries(methods, scores, version), key=lambda entry: entry.scale)
    if not entries:
        raise CLDiffError("There is nothing to report: params.yaml names no variant, baseline or checkpoint.")
    inputs = list(dict.fromkeys(kind for entry in entries for kind in entry.scores.inputs))
    look = entries[0].scores.look
    comparisons = [
        Comparison(s, [e for e in entries if e.scale == s], read_cases(tiles, pairs / f"x{s}", s, "test", inputs))
        for s in dict.fromkeys(entry.scale for entry in entries)
    ]
    times, device = _time(comparisons), device_name(best_device())
    if device == "CPU":
        device = f"the CPU ({torch.get_num_threads()} threads)"

    ablated = ablations(entries)
    rivals = [Pair(c.methods[0], other) for c in comparisons if c.methods[0].training for other in c.methods[1:]]
    groups = {
        **{f"x{c.scale}": [tables.results(c.entries, kind, times) for kind in inputs] for c in comparisons},
        "rivals": [tables.differences("differences", "Paired differences", rivals, kind, look) for kind in inputs],
        "ablation": [tables.differences("ablation", "Attention ablation", ablated, kind, look) for kind in inputs],
        "steps": [tables.sampling_steps(entries, times, look)],
        "training": [tables.budgets(entries)],
    }
    groups = {name: [table for table in group if table.rows] for name, group in groups.items()}
    # Differences between pixel-space networks are on another scale, so they get their own chart.
    families = [[pair for pair in ablated if pair.first.network["kind"] == kind] for kind in ("refine", "pixel")]
    verdicts = [tables.verdict(pair, look) for pair in ablated]
    height, width = comparisons[0].examples[0].truth.shape[:2]
    conditions = (
        f"Test images: {len(comparisons[0].cases) // len(inputs)}. Data version: {version}. "
        f"Scored in float32 on {' and '.join(sorted({run.device for e in entries for run in e.runs.values()}))}. "
        f"Seconds are for one {width} × {height} result in float32 on {device}."
    )
    if any(entry.scores.textures["faithful"] for entry in entries):
        conditions += " A pixel-space network's time is extrapolated from two of its steps."

    out.mkdir(parents=True, exist_ok=True)
    every_table = [table for group in groups.values() for table in group]
    for table in every_table:
        table.write_csv(out)
    preface = ["# CLDiff report\n", *([SYNTHETIC + "\n"] if synthetic else []), conditions + "\n"]
    (out / "tables.md").write_text("\n".join(preface + [table.markdown() for table in every_table]), encoding="utf-8")
    _write_page(
        out,
        warning=SYNTHETIC if synthetic else None,
        conditions=conditions,
        look=METRICS[look].title,
        comparisons=comparisons,
        tables=groups,
        verdicts=verdicts,
        score_charts={c.scale: charts.scores(c.charted, inputs, look) for c in comparisons},
        time_charts={c.scale: charts.against_time(c.charted, times, look, device) for c in comparisons},
        ablation_charts=[charts.ablation(family, look) for family in families if family],
        chains=_chains(comparisons[-1]),
        augmentation=galleries.augmentation(tiles),
    )
