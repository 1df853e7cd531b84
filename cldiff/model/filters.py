"""Small separable filters. On a few channels, sums of shifted slices are several times faster than convolutions."""

from collections.abc import Callable
from functools import reduce

import torch
from torch import Tensor
from torch.nn import functional as F


def _three_taps(x: Tensor, spacings: tuple[int, ...], combine: Callable[[Tensor, Tensor, Tensor], Tensor]) -> Tensor:
    """Along both axes, once at each spacing. Edges are repeated."""
    x = F.pad(x, (sum(spacings),) * 4, mode="replicate")
    for d in spacings:
        x = combine(x[..., : -2 * d, :], x[..., d:-d, :], x[..., 2 * d :, :])
        x = combine(x[..., : -2 * d], x[..., d:-d], x[..., 2 * d :])
    return x


def blur(x: Tensor, *spacings: int) -> Tensor:
    """By the binomial kernel 1, 2, 1, with its taps at each spacing in turn."""
    return _three_taps(x, spacings, lambda a, b, c: (a + c).add_(b, alpha=2)) * 16.0 ** -len(spacings)


def maximum(x: Tensor, *spacings: int) -> Tensor:
    """Over the square that reaches `sum(spacings)` pixels each way."""
    return _three_taps(x, spacings, lambda *taps: reduce(torch.maximum, taps))
