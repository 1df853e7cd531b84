"""Finds, before any work, the files that would stop an evaluation."""

from collections.abc import Collection, Iterable
from pathlib import Path

from cldiff import methods
from cldiff.errors import CLDiffError
from cldiff.evaluation.scoring.settings import EvaluateSettings


def check(settings: EvaluateSettings, checkpoints: Iterable[Path], scales: Collection[int]) -> None:
    """Imports torch only when there is something to load."""
    for path in checkpoints:
        scale = methods.load(path, device="cpu").scale
        if scale not in scales:
            raise CLDiffError(f"The checkpoint {path} enlarges by {scale}, but `scales` is {list(scales)}.")
    if settings.lpips:
        from cldiff.evaluation.scoring.perceptual import Lpips

        Lpips(settings.vgg_weights)
