"""Finds, before any work, the files that would stop an evaluation."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from cldiff import methods
from cldiff.errors import CLDiffError
from cldiff.evaluation.scoring.settings import EvaluateSettings


def scale_in(name: str) -> int:
    """The scale of a folder of results, which its files cannot show."""
    if not (found := re.search(r"-x(\d+)$", name)):
        raise CLDiffError(f"checkpoints.{name} is a folder of results, so its key must end in -x2 or -x4.")
    return int(found[1])


def check(settings: EvaluateSettings, checkpoints: Mapping[str, Path], scales: Collection[int]) -> None:
    """Imports torch only when there is something to load."""
    for name, path in checkpoints.items():
        scale = scale_in(name) if path.is_dir() else methods.load(path, device="cpu").scale
        if scale not in scales:
            raise CLDiffError(f"The checkpoint {path} enlarges by {scale}, but `scales` is {list(scales)}.")
    settings.vgg()
