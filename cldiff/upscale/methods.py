"""From a `--model` value to a method."""

from pathlib import Path

from cldiff.errors import CLDiffError
from cldiff.evaluation.scoring.settings import BUILT_IN
from cldiff.methods.method import Method
from cldiff.model import weights

SCALES = (2, 4)
DEFAULT_SCALE = 4


def is_uri(model: str | Path) -> bool:
    return str(model).startswith(("models:/", "runs:/"))


def locate(model: str | Path | None, scale: int | None) -> str | Path:
    """The name of a built-in method, or a file of weights, which is downloaded if MLflow holds it."""
    if scale not in (None, *SCALES):
        raise CLDiffError(f"the scale must be 2 or 4, not {scale!r}")
    if model is None:
        return weights.shipped(scale or DEFAULT_SCALE)
    if isinstance(model, str) and model in BUILT_IN:
        return model
    if is_uri(model):
        from cldiff.tracking.registry import download_weights

        return download_weights(str(model))
    if not Path(model).is_file():
        raise CLDiffError(
            f"{model}: no such model; give a weights file, a models:/ or runs:/ URI, or one of {', '.join(BUILT_IN)}"
        )
    return Path(model)


def load_method(model: str | Path | None, scale: int | None) -> Method:
    """`None` is the shipped model, and a scale of `None` is the file's own."""
    found = locate(model, scale)
    method: Method
    if isinstance(found, Path) and weights.is_ours(found):
        method = weights.load(found)
    else:
        from cldiff.methods.baselines import built_in, from_checkpoint

        method = from_checkpoint(found) if isinstance(found, Path) else built_in(found, scale or DEFAULT_SCALE)
    if scale not in (None, method.scale):
        raise CLDiffError(f"{model}: this model enlarges {method.scale} times, not {scale}")
    return method
