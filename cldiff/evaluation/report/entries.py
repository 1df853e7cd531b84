"""The rows of the report: which runs are one method under several seeds, and which methods form an ablation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import torch

from cldiff import layout
from cldiff.errors import CLDiffError
from cldiff.evaluation.scores import METRICS, MODES, Mode, Scores
from cldiff.evaluation.statistics import Interval, paired
from cldiff.files import read_json
from cldiff.methods import BUILT_IN, SHIPPED, load
from cldiff.methods.method import Method
from cldiff.model.weights import is_ours
from cldiff.settings import from_plain
from cldiff.training.recipe import Phase, Recipe

TITLES = {"bicubic": "Bicubic", "asds": "ASDS", "ncsr": "NCSR", SHIPPED: "Shipped CLDiff"}
KIND_TITLES = {"refine": "CLDiff", "pixel": "Pixel CLDiff"}
"""The kinds of network that diffuse, and have attention."""
ABLATIONS = {
    "energy": "",
    "none": "*",
    "plain": ", no energy function",
    "channel": ", channel branch only",
    "spatial": ", spatial branch only",
}


@dataclass(eq=False)
class MethodEntry:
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
    def start_from(self) -> str | None:
        return self.training["recipe"]["start_from"] if self.training else None

    @property
    def is_folder(self) -> bool:
        """Whether its results were given, with no method that could be run."""
        return isinstance(self.source, Path) and self.source.is_dir() and not self.training

    @property
    def may_know_shipped_images(self) -> bool:
        """Any CLDiff weights that were not trained from scratch here may descend from the shipped ones."""
        given = isinstance(self.source, Path) and self.source.is_file() and is_ours(self.source)
        return given or self.source == SHIPPED or self.start_from is not None

    @property
    def modes(self) -> tuple[Mode, ...]:
        """Those that differ."""
        return MODES[: len(set(self.scores.textures.values()))]

    def label(self, mode: Mode) -> str:
        return f"{self.title} at texture {self.scores.textures[mode]:g}" if len(self.modes) > 1 else self.title

    @property
    def phases(self) -> dict[str, Phase]:
        return from_plain(Recipe, self.training["recipe"]).phases()

    @property
    def budget(self) -> str:
        if not self.training:
            return "" if self.source in BUILT_IN else "given results" if self.is_folder else "given weights"
        steps = sum(phase.steps for phase in self.phases.values())
        start = " from given weights" if self.start_from else ""
        seeds = f", {len(self.runs)} seeds" if len(self.runs) > 1 else ""
        return f"here: {steps:,} steps{start} on {self.training['device']}{seeds}"

    def mean(self, metric: str, mode: Mode, kind: str, split: str = "test", steps: int | None = None) -> float | None:
        """Over the images and then over the seeds that have this score, if any has."""
        each = [run.values(metric, split, mode, kind, steps) for run in self.runs.values()]
        means = [METRICS[metric].average(values.values()) for values in each if values]
        return sum(means) / len(means) if means else None

    def load(self) -> Method:
        model = Path(self.source, layout.WEIGHTS) if self.training else self.source
        return load(model, self.scale, precision=torch.float32)


def _title(name: str, source: Path | str, recipe: Mapping[str, Any]) -> str:
    if not recipe:
        return TITLES.get(source, name) if isinstance(source, str) else name
    network = recipe["network"]
    if network["kind"] not in KIND_TITLES:
        return "SwinIR-light, trained here" if network["kind"] == "swinir" else name
    ablation = ABLATIONS.get(network["attention"], f", {network['attention']} attention")
    return "Adapted " * (recipe["start_from"] == SHIPPED) + KIND_TITLES[network["kind"]] + ablation


def _settings(recipe: Mapping[str, Any], **network: str) -> dict[str, Any]:
    return {**recipe, "seed": None, "network": recipe["network"] | network}


def read_entries(methods: Mapping[str, Path | str], folder: Path, data_version: str) -> list[MethodEntry]:
    """Runs whose recipes are equal but for the seed become one entry.

    If any model may know the shipped models' training images, all entries leave those out, and so stay comparable.
    """
    entries: list[MethodEntry] = []
    for name, source in methods.items():
        scores = Scores.read(folder / name)
        if scores.data_version != data_version:
            raise CLDiffError(f"{folder / name} was scored on other data. Evaluate it again.")
        trained = isinstance(source, Path) and (source / layout.WEIGHTS).is_file()
        training = read_json(Path(source, "run.json")) if trained else {}
        recipe = training.get("recipe", {})
        seed = recipe.get("seed")
        for entry in entries:
            comparable = recipe and entry.training and entry.scale == scores.scale and seed not in entry.runs
            if comparable and _settings(entry.training["recipe"]) == _settings(recipe):
                entry.runs[seed] = scores
                break
        else:
            title = _title(name.removesuffix(f"-x{scores.scale}"), source, recipe)
            entries.append(MethodEntry(title, source, folder / name, {seed: scores}, training))
    if any(entry.may_know_shipped_images or entry.scores.unseen_only for entry in entries):
        for entry in entries:
            entry.runs = {seed: run.unseen() for seed, run in entry.runs.items()}
    uses = Counter((entry.scale, entry.title) for entry in entries)
    return [
        replace(entry, title=f"{entry.title} ({entry.scores.name.removesuffix(f'-x{entry.scale}')})")
        if uses[entry.scale, entry.title] > 1
        else entry
        for entry in entries
    ]


@dataclass(frozen=True)
class Pair:
    first: MethodEntry
    second: MethodEntry

    @property
    def runs(self) -> list[tuple[Scores, Scores]]:
        """Matched by seed. A method that was not trained here meets every seed of the other."""
        ours, theirs = self.first.runs, self.second.runs
        if None in ours or None in theirs:
            return list(product(ours.values(), theirs.values()))
        shared = [(run, theirs[seed]) for seed, run in ours.items() if seed in theirs]
        return shared or list(zip(ours.values(), theirs.values(), strict=False))

    def difference(self, metric: str, mode: Mode, kind: str) -> Interval | None:
        """The first less the second on the test images, if every run has that score."""
        if not all(metric in run.metrics and kind in run.inputs for runs in self.runs for run in runs):
            return None
        values = [[run.values(metric, "test", mode, kind) for run in runs] for runs in self.runs]
        return paired([[ours[key] - theirs[key] for key in sorted(ours)] for ours, theirs in values])


def ablations(entries: Sequence[MethodEntry]) -> list[Pair]:
    """Each network with energy attention, against those whose recipe differs in the attention alone."""
    ours = [entry for entry in entries if entry.network.get("kind") in KIND_TITLES]
    return [
        Pair(full, other)
        for full in ours
        for other in ours
        if other.scale == full.scale
        and other.network["attention"] != "energy"
        and _settings(other.training["recipe"], attention="energy") == _settings(full.training["recipe"])
    ]


def unablated(entries: Sequence[MethodEntry]) -> list[MethodEntry]:
    """Those that are more than an ablation of another."""
    ablated = [pair.second for pair in ablations(entries)]
    return [entry for entry in entries if entry not in ablated]


def adaptations(entries: Sequence[MethodEntry]) -> list[Pair]:
    """Each model that started from the shipped one, against that."""
    return [
        Pair(entry, shipped)
        for entry in unablated(entries)
        for shipped in entries
        if entry.start_from == shipped.source == SHIPPED and entry.scale == shipped.scale
    ]
