"""The folder that holds one method's scores at one scale. This module is light, since every retrain imports it."""

import math
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean, median
from typing import Any, Literal, Self

from cldiff.errors import CLDiffError
from cldiff.files import read_json, read_jsonl, write_json, write_jsonl

FORMAT = 2
"""Format 1 differs only in lacking some measures, and the fields that have defaults."""
SPLITS = ("val", "test")
Mode = Literal["faithful", "default"]
MODES: tuple[Mode, ...] = ("faithful", "default")

MOST_WEAVE_EXCESS = 1.15
MOST_CHART_RUINED = 0.01


@dataclass(frozen=True)
class Metric:
    title: str
    digits: int
    sign: int = -1
    """1 if higher is better."""
    pattern: bool = False
    """It measures a pattern: one woven silk would dominate a mean, and a low value is only the absence of a fault."""

    def average(self, values: Collection[float]) -> float:
        """NaN if there are none."""
        return math.nan if not values else median(values) if self.pattern else fmean(values)


METRICS = {
    "psnr": Metric("PSNR (dB)", 2, sign=1),
    "ssim": Metric("SSIM", 4, sign=1),
    "lpips": Metric("LPIPS", 3),
    "frechet": Metric("Fréchet distance", 3),
    "texture_error": Metric("Texture error", 3),
    "colour_error": Metric("Colour error", 2),
    "seal_error": Metric("Seal error", 2),
    "weave": Metric("Weave", 2, pattern=True),
    "grid": Metric("Grid score", 1, pattern=True),
}
HEADLINE: dict[str, tuple[str, str, Mode, str]] = {
    "val_psnr_faithful": ("psnr", "val", "faithful", "clean"),
    "psnr_faithful": ("psnr", "test", "faithful", "clean"),
    "ssim_faithful": ("ssim", "test", "faithful", "clean"),
    "seal_error_faithful": ("seal_error", "test", "faithful", "jpeg"),
    **{
        f"{metric}_default": (metric, "test", "default", "clean")
        for metric in ("psnr", "lpips", "texture_error", "frechet", "weave", "colour_error", "grid")
    },
}
"""The arguments of `Scores.mean` for each name in data/metrics and MLflow."""


@dataclass(frozen=True)
class Scores:
    name: str
    scale: int
    device: str
    data_version: str
    inputs: list[str]
    textures: dict[Mode, float]
    """The most faithful texture that the method has, and its default. They may be the same."""
    steps: int | None
    """The method's own number of sampling steps."""
    rows: list[dict[str, Any]]
    chart_ruined: float | None = None
    """The share of the saturated-colour chart that the method ruins, at the worse of its textures."""
    unseen_only: bool = False
    """Whether means and values leave out the images that the shipped models trained on."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / "about.json").is_file():
            raise CLDiffError(f"{folder} holds no scores. Run `dvc repro` first.")
        about = read_json(folder / "about.json")
        if (found := about.pop("format", None)) not in range(1, FORMAT + 1):
            raise CLDiffError(f"{folder} has format {found}, and this version reads up to {FORMAT}. Evaluate it again.")
        return cls(**about, rows=read_jsonl(folder / "scores.jsonl"))

    def write(self, folder: Path) -> None:
        about = asdict(self)
        write_jsonl(folder / "scores.jsonl", about.pop("rows"))
        write_json(folder / "metrics.json", {name: round(value, 4) for name, value in self.headline().items()})
        plotted = self._select("test", "faithful", "clean")
        write_json(folder / "plot.json", [{k: row[k] for k in ("image", *METRICS) if k in row} for row in plotted])
        write_json(folder / "about.json", {"format": FORMAT, **about})

    def unseen(self) -> Self:
        """For a comparison with the shipped model, or with one that started from it."""
        return replace(self, unseen_only=True)

    @property
    def metrics(self) -> list[str]:
        return [name for name in METRICS if any(name in row for row in self.rows)]

    @property
    def perceptual_metric(self) -> str:
        """The best measure here of how a result looks. Lower is better."""
        return "lpips" if "lpips" in self.metrics else "texture_error"

    @property
    def step_counts(self) -> list[int]:
        return sorted({row["steps"] for row in self.rows} - {None})

    def _select(self, split: str, mode: Mode, kind: str | None, steps: int | None = None) -> list[dict[str, Any]]:
        wanted = (split, self.textures[mode], steps or self.steps)
        return [
            row
            for row in self.rows
            if (row["split"], row["texture"], row["steps"]) == wanted
            and kind in (None, row["input"])
            and not (self.unseen_only and row.get("seen_by_shipped"))
        ]

    def values(
        self, metric: str, split: str, mode: Mode, kind: str | None = None, steps: int | None = None
    ) -> dict[tuple[str, str], float]:
        """By input and image, for one kind of input or for all. Images that lack the metric are left out."""
        rows = self._select(split, mode, kind, steps)
        return {(row["input"], row["image"]): row[metric] for row in rows if metric in row}

    def mean(self, metric: str, split: str, mode: Mode, kind: str | None = None) -> float:
        """A median for weave and grid, and NaN if no image has the metric."""
        return METRICS[metric].average(self.values(metric, split, mode, kind).values())

    def headline(self) -> dict[str, float]:
        return {name: self.mean(*key) for name, key in HEADLINE.items() if self.values(*key)}

    def summary(self) -> dict[str, float]:
        return {
            f"{split}/{kind}/{mode}/{metric}": self.mean(metric, split, mode, kind)
            for split in SPLITS
            for kind in self.inputs
            for mode in MODES
            for metric in METRICS
            if self.values(metric, split, mode, kind)
        }

    def failed_checks(self, split: str = "val") -> list[str]:
        """The faults that no good mean excuses, each as a phrase. What was not measured is not a fault."""
        failed = []
        if self.chart_ruined is not None and self.chart_ruined > MOST_CHART_RUINED:
            failed.append(
                f"ruins {self.chart_ruined:.1%} of the saturated-colour chart (limit {MOST_CHART_RUINED:.0%})"
            )
        each = {kind: self.values("weave_excess", split, "default", kind).values() for kind in self.inputs}
        excess, kind = max(((median(values), kind) for kind, values in each.items() if values), default=(0, ""))
        if excess > MOST_WEAVE_EXCESS:
            failed.append(
                f"draws a mesh on {kind} input: {excess:.2f} times the ground truth's weave (limit {MOST_WEAVE_EXCESS})"
            )
        return failed
