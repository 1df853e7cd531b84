"""The methods that CLDiff is compared with, each behind the interface of `Method`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from cldiff.errors import CLDiffError
from cldiff.evaluation.scoring.settings import BUILT_IN
from cldiff.methods.method import Method
from cldiff.methods.sparse.asds import asds
from cldiff.methods.sparse.ncsr import ncsr
from cldiff.model import resample, weights

__all__ = ["BUILT_IN", "built_in", "from_checkpoint"]


@dataclass(frozen=True)
class Bicubic:
    scale: int
    default_texture = 0.0
    align = 1

    @property
    def margin(self) -> int:
        return 2

    def enlarge(self, low: Tensor, *, texture: float, seed: int, origin: tuple[int, int] = (0, 0)) -> Tensor:
        return resample.enlarge(low, self.scale)


def built_in(name: str, scale: int) -> Method:
    makers: dict[str, Callable[[int], Method]] = {"bicubic": Bicubic, "asds": asds, "ncsr": ncsr}
    if name not in makers:
        raise CLDiffError(f"There is no built-in method {name!r}. Choose from {', '.join(BUILT_IN)}.")
    return makers[name](scale)


def from_checkpoint(path: Path) -> Method:
    """Anything that spandrel loads, or weights of our own, in float32."""
    if weights.is_ours(path):
        return weights.load(path, precision=torch.float32)
    from cldiff.methods.published import Checkpoint  # spandrel takes a second to import.

    return Checkpoint(path)
