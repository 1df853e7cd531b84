"""The losses that `train.predict.loss` can name. Each maps an RGB error, with its planes as thirds, to a number."""

from collections.abc import Callable

import torch
from torch import Tensor

from cldiff.model import colour

CHROMA_WEIGHT = 0.25


def log_error(error: Tensor, floor: float = 1e-4) -> Tensor:
    """The log of each patch's mean square, as PSNR takes it. The floor keeps bare paper from ruling the batch."""
    return (error.square().mean((1, 2, 3)) + floor).log()


def distortion(error: Tensor) -> Tensor:
    """Chroma has a term of its own, since beside luma's its error would count for nothing."""
    planes = colour.to_luma_chroma(error).chunk(3, 1)
    return (log_error(planes[0]) + CHROMA_WEIGHT * log_error(torch.cat(planes[1:], 1), 5e-5)).mean()


LOSSES: dict[str, Callable[[Tensor], Tensor]] = {
    "psnr": distortion,
}
