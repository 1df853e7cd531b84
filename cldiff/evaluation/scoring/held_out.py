"""The held-out images and their inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cldiff.dataset.tiles.store import read_index, read_png
from cldiff.errors import CLDiffError
from cldiff.evaluation.scoring.ground_truth import smallest, whole_cells
from cldiff.images.pixels import Pixels

SHOWN = ("clean", "jpeg", "clean", "scan")


@dataclass(frozen=True, eq=False)
class Case:
    """One image with one kind of input."""

    split: str
    kind: str
    image: str
    low: Pixels
    ground_truth: Pixels
    seen_by_shipped: bool
    seal: Pixels | None
    """With the jpeg input, the whole scan's square of most red ink, if it has one."""


def read_cases(tiles: Path, pairs: Path, scale: int, split: str, inputs: Sequence[str]) -> list[Case]:
    """Image by image. A collection may be too small to have validation images."""
    seen = {image["name"] for image in read_index(tiles / "tiles.json")["images"] if image.get("seen_by_shipped")}
    cases = []
    for path in sorted((tiles / split).glob("*.png")):
        ground_truth, seal = whole_cells(read_png(path), scale), tiles / "seals" / split / path.name
        if min(ground_truth.shape[:2]) < smallest(scale):
            raise CLDiffError(f"{path} is too small to score: it needs {smallest(scale)} pixels a side.")
        for kind in inputs:
            low = read_png(pairs / split / kind / path.name)
            if (len(low) * scale, low.shape[1] * scale) != ground_truth.shape[:2]:
                raise CLDiffError(f"{pairs} does not hold the x{scale} reduction of {path}.")
            square = read_png(seal) if kind == "jpeg" and seal.is_file() else None
            cases.append(Case(split, kind, path.stem, low, ground_truth, path.stem in seen, square))
    if not cases and split == "test":
        raise CLDiffError(f"{tiles / split} holds no images to score.")
    return cases


def shown(cases: Sequence[Case]) -> list[Case]:
    """The rows of the comparison sheet, spread evenly over the test images that are new to every model, if any are."""
    tests = [case for case in cases if case.split == "test"]
    images = list(dict.fromkeys(case.image for case in [c for c in tests if not c.seen_by_shipped] or tests))
    wanted = {(images[row * len(images) // len(SHOWN)], kind) for row, kind in enumerate(SHOWN) if images}
    return [case for case in tests if (case.image, case.kind) in wanted]
