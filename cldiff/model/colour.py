"""BT.601 luma and colour differences. Tensors hold the three planes in equal groups of channels."""

import torch
from torch import Tensor

from cldiff.bt601 import BLUE, GREEN, RED


def luma(rgb: Tensor) -> Tensor:
    red, green, blue = rgb.chunk(3, 1)
    return (RED * red).add_(green, alpha=GREEN).add_(blue, alpha=BLUE)


def to_luma_chroma(rgb: Tensor) -> Tensor:
    """Y, R - Y and B - Y."""
    red, _, blue = rgb.chunk(3, 1)
    y = luma(rgb)
    return torch.cat([y, red - y, blue - y], 1)


def to_rgb(y: Tensor, red: Tensor, blue: Tensor) -> Tensor:
    return torch.cat([y + red, y.sub(red, alpha=RED / GREEN).sub_(blue, alpha=BLUE / GREEN), y + blue], 1)
