"""Every way of enlarging an image, behind one interface and one loader. Importing this does not import torch."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cldiff import registry
from cldiff.errors import CLDiffError

if TYPE_CHECKING:
    import torch

    from cldiff.methods.method import Method

SHIPPED = "shipped"
BUILT_IN = ("bicubic", "asds", "ncsr")
DEFAULT_SCALE = 4


@dataclass(frozen=True)
class Located:
    name: str
    """What a result's record calls the model. A URI is given with its version, not with an alias."""
    path: Path | None = None
    """The weights. A built-in method has none."""


def locate(model: str | Path | None, scale: int | None = None) -> Located:
    """Find what a `--model` value names, and download it if MLflow holds it. `None` is the shipped model."""
    if model is None or model == SHIPPED:
        from cldiff.model import weights

        scale = scale or DEFAULT_SCALE
        return Located(f"CLDiff x{scale}", weights.shipped(scale))
    if model in BUILT_IN:
        return Located(str(model))
    if registry.is_uri(model):
        download = registry.download(str(model))
        return Located(download.uri, download.path)
    if not Path(model).is_file():
        names = ", ".join((SHIPPED, *BUILT_IN))
        raise CLDiffError(f"{model}: no such model; give a weights file, a models:/ or runs:/ URI, or one of {names}")
    return Located(Path(model).name, Path(model))


def load(
    model: str | Path | Located | None = None,
    scale: int | None = None,
    *,
    device: str | torch.device | None = None,
    precision: torch.dtype | None = None,
) -> Method:
    """Load anything that `locate` finds. A scale of `None` is the file's own.

    Unless `precision` is given, our networks take the one that is fastest on the device, and others take float32.
    Built-in methods always compute in float32.
    """
    from cldiff.model import weights
    from cldiff.model.device import best_device

    device = best_device(device)
    found = model if isinstance(model, Located) else locate(model, scale)
    method: Method
    if found.path is None:
        from cldiff.methods.built_in import MAKERS

        method = MAKERS[found.name](scale or DEFAULT_SCALE, device)
    elif weights.is_ours(found.path):
        method = weights.load(found.path, device, precision)
    else:
        from cldiff.methods.published import PublishedNetwork  # spandrel takes a second to import.

        method = PublishedNetwork(found.path, device, precision)
    if scale not in (None, method.scale):
        raise CLDiffError(f"{found.name}: this model enlarges {method.scale} times, not {scale}")
    return method
