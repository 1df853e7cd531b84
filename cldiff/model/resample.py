"""Bicubic enlargement, as a small convolution at the input's resolution."""

import torch
from torch import Tensor
from torch.nn import functional as F

from cldiff import cubic


def _kernel(scale: int, device: torch.device) -> Tensor:
    centres = (torch.arange(scale, device=device) + 0.5) / scale - 0.5
    taps = cubic.keys(centres[:, None] - torch.arange(-2, 3, device=device))
    return torch.einsum("ay,bx->abyx", taps, taps).reshape(-1, 1, 5, 5)


def phases(image: Tensor, scale: int) -> Tensor:
    """The enlargement before its pixel shuffle: `scale`^2 channels for each of the image's."""
    batch, _, height, width = image.shape
    planes = F.pad(image, (2, 2, 2, 2), mode="replicate").reshape(-1, 1, height + 4, width + 4)
    return F.conv2d(planes, _kernel(scale, image.device)).reshape(batch, -1, height, width)


def enlarge(image: Tensor, scale: int) -> Tensor:
    return F.pixel_shuffle(phases(image, scale), scale)
