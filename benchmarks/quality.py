"""The shipped models' quality beside their peers': `python benchmarks/quality.py REFERENCE`."""

import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Annotated

import numpy as np
import torch
import typer
from typer import Argument, Option

from cldiff import Upscaler, methods
from cldiff.dataset.pairs.degrade import INPUTS, benchmark_input
from cldiff.dataset.tiles.augment import centre
from cldiff.dataset.tiles.seals import seal_square
from cldiff.evaluation.scores import METRICS
from cldiff.evaluation.scoring.evaluate import chart_ruined, enlarge, seal_error, textures_of
from cldiff.evaluation.scoring.ground_truth import GroundTruth
from cldiff.evaluation.scoring.perceptual import Vgg
from cldiff.files import read_json, sha256, write_json
from cldiff.images.folders import walk
from cldiff.images.pixels import Pixels
from cldiff.images.reading import read_srgb
from cldiff.methods.method import Method
from cldiff.model import weights

SIZE = 512
PEERS = {"dctlsa": "dctlsa_x{scale}.pth", "realesrgan": "realesrgan_x{scale}.safetensors"}
FAITHFUL = ("bicubic", "dctlsa")
"""These are compared with texture 0, so they need no measure of looks."""
LOOKS = ("lpips", "frechet", "weave", "grid")
Values = dict[str, float]
"""By mode, input and metric, as in `default/jpeg/lpips`."""


@dataclass(eq=False)
class Entrant:
    name: str
    scale: int
    found: methods.Located
    precision: torch.dtype

    def __post_init__(self) -> None:
        self.images: list[Values] = []

    @cached_property
    def method(self) -> Method:
        return methods.load(self.found, self.scale, precision=self.precision)

    @cached_property
    def digest(self) -> str:
        return sha256(self.found.path)[:16] if self.found.path else self.name

    @property
    def is_ours(self) -> bool:
        return bool(self.found.path and weights.is_ours(self.found.path))

    def score(self, ground_truth: GroundTruth, seal: Pixels | None) -> Values:
        textures, values = textures_of(self.method), {}
        if seal is not None and self.name not in PEERS:
            values["faithful/jpeg/seal_error"] = seal_error(self.method, seal, textures["faithful"])
        modes = ["faithful", "default"] if self.is_ours else ["faithful" if self.name in FAITHFUL else "default"]
        for kind in INPUTS:
            low = benchmark_input(ground_truth.pixels, self.scale, kind)
            for mode in modes:
                (result,) = enlarge(self.method, [low], textures[mode])  # type: ignore[index]
                measured = ground_truth.measure(result, self.scale, LOOKS if mode == "default" else ())
                values |= {f"{mode}/{kind}/{metric}": value for metric, value in measured.items()}
        return values

    def means(self, mode: str, metric: str) -> np.ndarray:
        """For each input. NaN where it was not measured."""
        keys = (f"{mode}/{kind}/{metric}" for kind in INPUTS)
        return np.array([METRICS[metric].average([each[key] for each in self.images if key in each]) for key in keys])


def entrants(reference: Path, names: list[str], scales: list[int], precision: torch.dtype) -> list[Entrant]:
    found = []
    for scale in scales:
        for given in names:
            name, _, model = given.rpartition("=")
            file = str(reference / "peers" / PEERS[model]) if model in PEERS else model
            file = file.replace("{scale}", str(scale))
            if (model, scale) != ("realesrgan", 2):
                found.append(Entrant(name or model, scale, methods.locate(file, scale), precision))
    return found


def cell(values: np.ndarray, digits: int, sign: str = "") -> str:
    return ", ".join(f"{value:{sign}.{digits}f}" for value in values if not np.isnan(value))


def table(*rows: list[str]) -> None:
    print(*(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])), "", sep="\n")


def print_scores(everyone: list[Entrant]) -> None:
    columns = [("faithful", "psnr"), ("faithful", "seal_error"), ("default", "psnr")]
    columns += [("default", metric) for metric in LOOKS]
    rows = [
        [f"{each.name} x{each.scale}", *(cell(each.means(mode, m), METRICS[m].digits) for mode, m in columns)]
        for each in everyone
    ]
    table(["Method", *(f"{METRICS[metric].title}, {mode}" for mode, metric in columns)], *rows)


def tiling_difference(entrant: Entrant, ground_truth: Pixels) -> int:
    """In levels, between two tile sizes, in the precision that the command uses."""
    low = benchmark_input(ground_truth, 4, "jpeg")
    small, whole = (Upscaler.load(entrant.found.path, entrant.scale, tile=tile)(low) for tile in (48, SIZE))
    return int(np.abs(small.astype(int) - whole).max())


def print_targets(ours: Entrant, everyone: list[Entrant], ground_truth: Pixels) -> None:
    rows = [[f"{ours.name} x{ours.scale}", "Measured", "Target"]]
    for other in (each for each in everyone if each.scale == ours.scale and each is not ours):

        def gain(mode: str, other: Entrant = other) -> str:
            return cell(ours.means(mode, "psnr") - other.means(mode, "psnr"), 2, "+")

        lpips = cell(ours.means("default", "lpips") / other.means("default", "lpips"), 3)
        if other.name == "realesrgan":
            rows.append(["LPIPS over Real-ESRGAN's", lpips, "at most 0.80, 0.90, 0.90"])
            rows.append(["PSNR less Real-ESRGAN's", gain("default"), "at least +0.75"])
        elif other.name == "dctlsa":
            rows.append(["PSNR at texture 0 less DCTLSA's", gain("faithful"), "at least 0, +0.40, +0.40"])
        elif other.name == "bicubic":
            ratio = ours.means("faithful", "seal_error") / other.means("faithful", "seal_error")
            rows.append(["Seal error at texture 0 over bicubic's", cell(ratio, 2), "at most 0.75"])
        else:
            rows.append([f"LPIPS over that of {other.name}", lpips, "under 1"])
    table(
        *(row for row in rows if row[1]),
        ["Weave", cell(ours.means("default", "weave"), 2), "at most 1.35"],
        ["Grid score", cell(ours.means("default", "grid"), 1), "under 4"],
        ["Saturated-colour chart ruined", f"{chart_ruined(ours.method):.2%}", "at most 1%"],
        ["Levels between two tile sizes", str(tiling_difference(ours, ground_truth)), "at most 1"],
    )


def main(
    reference: Annotated[Path, Argument(help="The folder that holds paintings/ and peers/.")],
    split: str = "test",
    scale: list[int] = [4, 2],  # noqa: B006  Typer reads it.
    method: Annotated[
        list[str],
        Option(help="[NAME=]MODEL: dctlsa, realesrgan, or as for --model, with {scale}. The first is judged."),
    ] = ["shipped", "bicubic", *PEERS],  # noqa: B006
    lpips: bool = True,
    images: Annotated[int | None, Option(help="Only the first so many.")] = None,
    cache: Annotated[
        Path | None, Option(help="A folder that keeps scores by the weights' hash. Empty it when the code changes.")
    ] = None,
    bfloat16: Annotated[bool, Option(help="Run the networks so, and not in the protocol's float32.")] = False,
) -> None:
    """Each cell is for clean, jpeg and scan input, at the default texture unless it says otherwise."""
    everyone = entrants(reference, method, scale, torch.bfloat16 if bfloat16 else torch.float32)
    vgg, seconds, seals = Vgg() if lpips else None, defaultdict[str, float](float), 0
    if not (paths := walk(reference / "paintings" / split).images[:images]):
        sys.exit(f"{reference / 'paintings' / split} holds no images")
    for path in paths:
        scan = read_srgb(path)
        ground_truth, seal = GroundTruth(centre(scan, SIZE), vgg), seal_square(scan)
        seals += seal is not None
        for each in everyone:
            start = perf_counter()
            key = f"{each.digest}-x{each.scale}{'-lpips' * lpips}{'-bfloat16' * bfloat16}"
            kept = cache and cache / key / f"{sha256(path)[:16]}.json"
            each.images.append(read_json(kept) if kept and kept.exists() else each.score(ground_truth, seal))
            if kept:
                write_json(kept, each.images[-1])
            seconds[f"{each.name} x{each.scale}"] += perf_counter() - start
        print(f"{path.name}: {sum(seconds.values()):.0f} s so far", file=sys.stderr)
    print(f"{len(everyone[0].images)} {split} images, {seals} with a seal. Cells are for {', '.join(INPUTS)} input.\n")
    print_scores(everyone)
    judged = [each for each in everyone if each.name == everyone[0].name]
    for each in judged:
        print_targets(each, everyone, ground_truth.pixels)
    size = sum(each.found.path.stat().st_size for each in judged if each.found.path)
    print(f"{everyone[0].name}: {size / 1e6:.1f} MB of weights, against a target of 15 MB for both scales.")
    print("Seconds:", ", ".join(f"{name} {value:.0f}" for name, value in seconds.items()), file=sys.stderr)


if __name__ == "__main__":
    typer.run(main)
