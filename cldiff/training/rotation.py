"""Random rotation and zoom, which leave a network no pixel grid or axis to play to."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

ZOOM = 1.15


def _doubled(images: Tensor) -> Tensor:
    """Enlarged by its cosine series. Bicubic sampling of the image itself would lose much of its finest grain."""
    side = images.shape[-1]
    frequencies = math.pi * torch.arange(side, device=images.device)
    coarse, fine = (
        ((torch.arange(n, device=images.device)[:, None] + 0.5) / n * frequencies).cos() for n in (side, 2 * side)
    )
    matrix = (2 * fine @ coarse.T - 1) / side
    return matrix @ images @ matrix.T


def rotated(images: Tensor, chance: Tensor) -> Tensor:
    """Each square image by the angle, zoom and shift that its four uniform numbers pick. Corners are mirrored in."""
    angle, zoom = 2 * math.pi * chance[:, 0], ZOOM ** (1.5 * chance[:, 1] - 0.5)
    cos, sin, shift = zoom * angle.cos(), zoom * angle.sin(), (chance[:, 2:] - 0.5) / 8
    matrices = torch.stack([cos, -sin, shift[:, 0], sin, cos, shift[:, 1]], 1).view(-1, 2, 3)
    grid = F.affine_grid(matrices, list(images.shape), align_corners=False)
    return F.grid_sample(_doubled(images.contiguous()), grid, "bicubic", "reflection", align_corners=False)
