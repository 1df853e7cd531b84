"""The rows of the report: which runs are one method under several seeds, and which methods form an ablation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter

from cldiff.errors import CLDiffError
from cldiff.evaluation.scores import MODES, Mode, Scores, average
from cldiff.evaluation.statistics import Interval, paired
from cldiff.files import read_json
from cldiff.methods import BUILT_IN, load
from cldiff.methods.method import Method
from cldiff.training.recipe import Phase, Recipe

BUILT_IN_TITLES = {"bicubic": "Bicubic", "asds": "ASDS", "ncsr": "NCSR"}
ABLATIONS = {
    "energy": "",
    "none": "*",
    "plain": ", no energy function",
    "channel": ", channel branch only",
    "spatial": ", spatial branch only",
}


@dataclass(eq=False)
class Entry:
    """One method at one scale."""

    title: str
    source: Path | str
    folder: Path
    runs: dict[int | None, Scores]
    """By training seed, which is None for a method that was not trained here."""
    training: dict[str, Any] = field(default_factory=dict)
    """The run.json of the first seed."""

    @property
    def scores(self) -> Scores:
        return next(iter(self.runs.values()))

    @property
    def scale(self) -> int:
        return self.scores.scale

    @property
    def network(self) -> dict[str, Any]:
        return self.training["recipe"]["network"] if self.training else {}

    @property
    def modes(self) -> tuple[Mode, ...]:
        """Those that differ."""
        return MODES[: len(set(self.scores.textures.values()))]

    def label(self, mode: Mode) -> str:
        return f"{self.title}, texture {self.scores.textures[mode]:g}" if len(self.modes) > 1 else self.title

    @property
    def phases(self) -> dict[str, Phase]:
        return TypeAdapter(Recipe).validate_python(self.training["recipe"]).phases()

    @property
    def budget(self) -> str:
        if not self.training:
            return "" if self.source in BUILT_IN else "given weights"
        steps = sum(phase.steps for phase in self.phases.values())
        start = " from given weights" if self.training["recipe"]["start_from"] else ""
        seeds = f", {len(self.runs)} seeds" if len(self.runs) > 1 else ""
        return f"here: {steps:,} steps{start} on {self.training['device']}{seeds}"

    def mean(self, metric: str, mode: Mode, kind: str, split: str = "test", steps: int | None = None) -> float | None:
        """Over the images and then over the seeds that have this score, if any has."""
        each = [run.values(metric, split, mode, kind, steps) for run in self.runs.values() if metric in run.metrics]
        means = [average(metric, values.values()) for values in each if values]
        return sum(means) / len(means) if means else None

    def load(self) -> Method:
        model = Path(self.source, "weights.safetensors") if self.training else self.source
        return load(model, self.scale, precision=torch.float32)


def _title(name: str, source: Path | str, recipe: Mapping[str, Any]) -> str:
    if not recipe:
        return BUILT_IN_TITLES.get(source, name) if isinstance(source, str) else name
    network = recipe["network"]
    if network["kind"] == "swinir":
        return "SwinIR-light, trained here"
    return ("Pixel CLDiff" if network["kind"] == "pixel" else "CLDiff") + ABLATIONS[network["attention"]]


def _settings(recipe: Mapping[str, Any], **network: str) -> dict[str, Any]:
    return {**recipe, "seed": None, "network": recipe["network"] | network}


def read_entries(methods: Mapping[str, Path | str], folder: Path, data_version: str) -> list[Entry]:
    """Runs whose recipes are equal but for the seed become one entry."""
    entries: list[Entry] = []
    for name, source in methods.items():
        scores = Scores.read(folder / name)
        if scores.data_version != data_version:
            raise CLDiffError(f"{folder / name} was scored on other data. Evaluate it again.")
        training = read_json(source / "run.json") if isinstance(source, Path) and source.is_dir() else {}
        recipe = training.get("recipe", {})
        seed = recipe.get("seed")
        for entry in entries:
            comparable = recipe and entry.training and entry.scale == scores.scale and seed not in entry.runs
            if comparable and _settings(entry.training["recipe"]) == _settings(recipe):
                entry.runs[seed] = scores
                break
        else:
            title = _title(name.removesuffix(f"-x{scores.scale}"), source, recipe)
            entries.append(Entry(title, source, folder / name, {seed: scores}, training))
    uses = Counter((entry.scale, entry.title) for entry in entries)
    return [
        replace(entry, title=f"{entry.title} ({entry.scores.name.removesuffix(f'-x{entry.scale}')})")
        if uses[entry.scale, entry.title] > 1
        else entry
        for entry in entries
    ]


@dataclass(frozen=True)
class Pair:
    first: Entry
    second: Entry

    @property
    def runs(self) -> list[tuple[Scores, Scores]]:
        """Matched by seed. A method that was not trained here meets every seed of the other."""
        ours, theirs = self.first.runs, self.second.runs
        if None in theirs:
            return [(run, theirs[None]) for run in ours.values()]
        shared = [(run, theirs[seed]) for seed, run in ours.items() if seed in theirs]
        return shared or list(zip(ours.values(), theirs.values(), strict=False))

    def difference(self, metric: str, mode: Mode, kind: str) -> Interval | None:
        """The first less the second on the test images, if every run has that score."""
        if not all(metric in run.metrics and kind in run.inputs for runs in self.runs for run in runs):
            return None
        values = [[run.values(metric, "test", mode, kind) for run in runs] for runs in self.runs]
        return paired([[ours[key] - theirs[key] for key in sorted(ours)] for ours, theirs in values])


def ablations(entries: Sequence[Entry]) -> list[Pair]:
    """Each network with energy attention, against those whose recipe differs in the attention alone."""
    ours = [entry for entry in entries if entry.network.get("kind") in ("refine", "pixel")]
    return [
        Pair(full, other)
        for full in ours
        for other in ours
        if other.scale == full.scale
        and other.network["attention"] != "energy"
        and _settings(other.training["recipe"], attention="energy") == _settings(full.training["recipe"])
    ]
