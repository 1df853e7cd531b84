"""A loss on the spectrum of a sample. ResNet's strides hide the finest grain, so without it paper comes out smooth."""

import torch
from torch import Tensor

CELL = 16
FLOOR = 1e-6
"""About the power that rounding to 8 bits adds."""


def _log_power(luma: Tensor) -> Tensor:
    """Welch's estimate for each patch, from cells that overlap by half."""
    cells = luma[:, 0].unfold(1, CELL, CELL // 2).unfold(2, CELL, CELL // 2).flatten(1, 2)
    window = torch.hann_window(CELL, device=luma.device)
    tapered = (cells - cells.mean((2, 3), keepdim=True)) * window * window[:, None] / window.square().sum()
    return (torch.view_as_real(torch.fft.rfft2(tapered)).square().sum(-1).mean(1) + FLOOR).log()


def spectral_distance(sample: Tensor, real: Tensor) -> Tensor:
    """For each patch, the mean absolute log ratio of the powers. Fine detail weighs most, as it costs least PSNR."""
    rows, columns = torch.fft.fftfreq(CELL, device=real.device), torch.fft.rfftfreq(CELL, device=real.device)
    weights = rows[:, None].square() + columns.square()
    return ((_log_power(sample) - _log_power(real)).abs() * weights / weights.mean()).mean((1, 2))
