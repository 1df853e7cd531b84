"""The held-out images and their inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cldiff.dataset.tiles.store import read_png
from cldiff.errors import CLDiffError
from cldiff.images.pixels import Pixels

SMALLEST = 20
"""SSIM's window, and the border that is cut at x4."""
SHOWN = ("clean", "jpeg", "clean", "scan")


@dataclass(frozen=True, eq=False)
class Case:
    split: str
    kind: str
    image: str
    low: Pixels
    clean: Pixels
    truth: Pixels


def read_cases(tiles: Path, pairs: Path, scale: int, split: str, inputs: Sequence[str]) -> list[Case]:
    cases = []
    for path in sorted((tiles / split).glob("*.png")):
        lows = {kind: read_png(pairs / split / kind / path.name) for kind in inputs}
        truth = read_png(path)
        height, width = (size // scale for size in truth.shape[:2])
        if lows["clean"].shape[:2] != (height, width):
            raise CLDiffError(f"{pairs} does not hold the x{scale} reduction of {path}.")
        if min(truth.shape[:2]) < SMALLEST:
            raise CLDiffError(f"{path} is too small to score: it needs {SMALLEST} pixels a side.")
        truth = truth[: height * scale, : width * scale]
        cases += [Case(split, kind, path.stem, low, lows["clean"], truth) for kind, low in lows.items()]
    if not cases:
        raise CLDiffError(f"{tiles / split} holds no images to score.")
    return cases


def shown(cases: Sequence[Case]) -> list[Case]:
    """The rows of the comparison sheet, spread evenly over the images."""
    images = list(dict.fromkeys(case.image for case in cases))
    wanted = {(images[row * len(images) // len(SHOWN)], kind) for row, kind in enumerate(SHOWN)}
    return [case for case in cases if (case.image, case.kind) in wanted]
