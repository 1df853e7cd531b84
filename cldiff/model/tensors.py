"""Between 8-bit pictures and the tensors that methods take."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


def to_float(pixels: Tensor) -> Tensor:
    """Batch x height x width x 3 in 8 bits, to batch x 3 x height x width in 0..1."""
    return pixels.permute(0, 3, 1, 2) / 255


def to_tensor(images: Sequence[NDArray[np.uint8]]) -> Tensor:
    return to_float(torch.from_numpy(np.stack(images))).contiguous()


def to_pixels(batch: Tensor) -> list[NDArray[np.uint8]]:
    return list((batch.clamp(0, 1) * 255).round().byte().permute(0, 2, 3, 1).contiguous().cpu().numpy())
