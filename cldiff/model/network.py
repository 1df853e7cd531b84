"""What the networks share: their description, their precision, and one place that pads, confines and crops."""

from collections import deque
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cldiff.model.architecture import Architecture
from cldiff.model.device import autocast, exact_inference
from cldiff.model.envelope import confine
from cldiff.model.noise import Noise, NoiseField


class Network(nn.Module):
    """A `Method`. A subclass gives `states`, `margin` and `align`."""

    align: int
    margin: int
    tile = 192
    """A side of input pixels that takes under a gigabyte."""
    multiple = 16
    """Inputs are padded to a multiple of this."""
    samples_only = False
    """Every result is a full sample, whatever texture is asked for."""

    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__()
        self.architecture, self.scale = architecture, scale
        self.sampling_steps, self.default_texture = architecture.sampling_steps, architecture.texture
        self.precision = torch.float32

    def states(self, low: Tensor, texture: float, noise: Noise, *, every: bool) -> Iterator[Tensor]:
        """The reverse chain as RGB images. The last is the result; unless `every` is set, others may be left out."""
        raise NotImplementedError

    def band(self, low: Tensor) -> Tensor | None:
        """`uncertainty` of a padded input, for a kind that estimates it."""
        return None

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def place(self, device: torch.device, precision: torch.dtype) -> None:
        self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.precision = precision

    def reduced_precision(self, x: Tensor) -> torch.autocast:
        """For the layers alone: pixel values stay in float32."""
        return autocast(x.device, self.precision)

    def forward(self, low: Tensor, texture: float | None = None, noise: Noise | None = None) -> Tensor:
        """Enlarge N x 3 x H x W in 0..1, on the network's device and with gradients."""
        padded, texture = self._padded(low), self.default_texture if texture is None else texture
        (result,) = deque(self.states(padded, texture, noise or NoiseField(0), every=False), maxlen=1)
        return self._cropped(confine(result, padded, self.scale), low)

    def enlarge(self, low: Tensor, *, texture: float, seed: int, origin: tuple[int, int] = (0, 0)) -> Tensor:
        with exact_inference():
            return self(low.to(self.device), texture, NoiseField(seed, origin)).cpu()

    def uncertainty(self, low: Tensor) -> Tensor | None:
        """N x 1 at the output's size: half the width of the 90% band of luma around the result at texture 0."""
        with exact_inference():
            band = self.band(self._padded(low.to(self.device)))
        return None if band is None else self._cropped(band, low).cpu()

    def chain(self, low: Tensor, seed: int) -> list[Tensor]:
        """Up to six states of a full sample's reverse chain, from noise to the result (Fig. 2)."""
        kept = {round(self.sampling_steps * i / 5) for i in range(6)}
        with exact_inference():
            padded = self._padded(low.to(self.device))
            states = self.states(padded, 1.0, NoiseField(seed), every=True)
            *noisy, result = (state for i, state in enumerate(states) if i in kept)
            return [self._cropped(state, low).cpu() for state in (*noisy, confine(result, padded, self.scale))]

    def _padded(self, low: Tensor) -> Tensor:
        height, width = ((size + self.multiple - 1) // self.multiple * self.multiple - size for size in low.shape[2:])
        return F.pad(low, (0, width, 0, height), mode="replicate")

    def _cropped(self, image: Tensor, low: Tensor) -> Tensor:
        return image[:, :, : low.shape[2] * self.scale, : low.shape[3] * self.scale]
