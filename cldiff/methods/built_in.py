"""The methods that need no weights file."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from cldiff.methods.method import Deterministic, Method
from cldiff.methods.sparse.asds import asds
from cldiff.methods.sparse.ncsr import ncsr
from cldiff.model import resample


@dataclass(frozen=True)
class Bicubic(Deterministic):
    scale: int
    device: torch.device
    margin = 2
    tile = 448

    def enlarge(self, low: Tensor, *, texture: float, seed: int, origin: tuple[int, int] = (0, 0)) -> Tensor:
        return resample.enlarge(low, self.scale)


MAKERS: dict[str, Callable[[int, torch.device], Method]] = {
    "bicubic": lambda scale, _: Bicubic(scale, torch.device("cpu")),  # Copying to a GPU would take longer.
    "asds": asds,
    "ncsr": ncsr,
}
