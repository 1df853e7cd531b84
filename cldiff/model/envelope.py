"""The limit on how far any network's result may lie from the bicubic enlargement, whatever its weights."""

import torch
from torch import Tensor
from torch.nn import functional as F

from cldiff.model import filters, resample

RANGE_SHARE = 0.75
CURVATURE_GAIN = 6
GRAIN = 4 / 255


def allowance(low: Tensor) -> Tensor:
    """For each channel of each input pixel. It is zero in flat colour and on an even ramp, which have no curvature.

    Strokes get a share of the range of the 5 x 5 pixels around. Grain gets a few levels wherever there is any detail
    within 11 x 11, since JPEG leaves whole blocks of paper flat.
    """
    curvature = CURVATURE_GAIN * filters.maximum((low - filters.blur(low, 1)).abs(), 1, 1)
    spread = filters.maximum(low, 1, 1) + filters.maximum(-low, 1, 1)
    return torch.minimum(RANGE_SHARE * spread, curvature) + filters.maximum(curvature, 3).clamp(max=GRAIN)


def confine(result: Tensor, low: Tensor, scale: int) -> Tensor:
    low = low.contiguous()
    bicubic = resample.enlarge(low, scale)
    reach = F.interpolate(allowance(low), scale_factor=scale, mode="bilinear")
    return result.clamp(bicubic - reach, bicubic + reach)
