"""Attention with an energy function (Eq. 11 to 16)."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from cldiff.model.windows import Windows

LAMBDA = 1e-4


def energy_gate(x: Tensor, windows: Windows) -> Tensor:
    """Eq. 16, with 1 / e_t from Eq. 15: a neuron that stands out from its channel is strengthened."""
    mean, variance = windows.moments(x)
    gate = (x - windows.spread(mean, x)).square_().div_(windows.spread(4 * (variance + LAMBDA), x))
    return x * gate.add_(0.5).sigmoid_()


class ChannelAttention(nn.Module):
    """Eq. 12. W_v is linear, so it is applied after the sum over positions, where it costs nothing."""

    def __init__(self, channels: int, windows: Windows) -> None:
        super().__init__()
        self.windows = windows
        self.query = nn.Conv2d(channels, 1, 1, bias=False)
        self.value = nn.Conv2d(channels, channels // 2, 1, bias=False)
        self.key = nn.Conv2d(channels // 2, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        weight = self.query(x).float().clamp(-30, 30).exp()  # a softmax over each window, safe from overflow
        pooled = self.windows.mean(weight * x) / self.windows.mean(weight)
        return x * self.windows.spread(self.key(self.value(pooled)).float().sigmoid(), x)


class SpatialAttention(nn.Module):
    """Eq. 13."""

    def __init__(self, channels: int, windows: Windows) -> None:
        super().__init__()
        self.windows = windows
        self.query = nn.Conv2d(channels, channels // 2, 1, bias=False)
        self.value = nn.Conv2d(channels, channels // 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        weight = self.windows.spread(self.query(self.windows.mean(x)).float().softmax(1), x)
        return x * (weight * self.value(x)).sum(1, keepdim=True).sigmoid()


class EnergyAttention(nn.Module):
    """Eq. 11. `plain` leaves out the energy function; `channel` and `spatial` keep one branch."""

    def __init__(self, channels: int, windows: Windows, kind: str) -> None:
        super().__init__()
        self.windows, self.energy = windows, kind != "plain"
        self.branches = nn.ModuleList()
        if kind != "spatial":
            self.branches.append(ChannelAttention(channels, windows))
        if kind != "channel":
            self.branches.append(SpatialAttention(channels, windows))

    def forward(self, x: Tensor) -> Tensor:
        exact = x.float()
        first, *rest = (energy_gate(b(exact), self.windows) if self.energy else b(exact) for b in self.branches)
        return sum(rest, first).to(x.dtype)


ATTENTION: dict[str, Callable[[int, Windows], nn.Module]] = {
    **{kind: partial(EnergyAttention, kind=kind) for kind in ("energy", "plain", "channel", "spatial")},
    "none": nn.Identity,
}
"""What `network.attention` can name, each built from its channels and its windows."""
