"""What the trainable networks share: their description, their precision, and one place that pads and crops."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cldiff.model.architecture import Architecture
from cldiff.model.device import autocast, exact_inference
from cldiff.model.noise import NoiseField


class Network(nn.Module):
    """A `Method`. A subclass gives `states`, `margin` and `align`."""

    align: int
    multiple = 16
    """Inputs are padded to a multiple of this."""

    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__()
        self.architecture, self.scale = architecture, scale
        self.sampling_steps, self.default_texture = architecture.sampling_steps, architecture.texture
        self.precision = torch.float32

    @property
    def margin(self) -> int:
        raise NotImplementedError

    def states(self, low: Tensor, texture: float, noise: NoiseField, *, every: bool) -> Iterator[Tensor]:
        """The reverse chain as RGB images. The last is the result; unless `every` is set, others may be left out."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def place(self, device: torch.device, precision: torch.dtype) -> None:
        self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.precision = precision

    def reduced_precision(self, x: Tensor) -> torch.autocast:
        """For the layers alone: pixel values stay in float32."""
        return autocast(x.device, self.precision)

    def enlarge(self, low: Tensor, *, texture: float, seed: int, origin: tuple[int, int] = (0, 0)) -> Tensor:
        with self._padded(low) as padded:
            (result,) = deque(self.states(padded, texture, NoiseField(seed, origin), every=False), maxlen=1)
            return self._cropped(result, low)

    def chain(self, low: Tensor, seed: int) -> list[Tensor]:
        """Up to six states of a full sample's reverse chain, from noise to the result (Fig. 2)."""
        kept = {round(self.sampling_steps * i / 5) for i in range(6)}
        with self._padded(low) as padded:
            states = self.states(padded, 1.0, NoiseField(seed), every=True)
            return [self._cropped(state, low) for i, state in enumerate(states) if i in kept]

    @contextmanager
    def _padded(self, low: Tensor) -> Iterator[Tensor]:
        height, width = low.shape[2:]
        with exact_inference():
            yield F.pad(low.to(self.device), (0, -width % self.multiple, 0, -height % self.multiple), mode="replicate")

    def _cropped(self, image: Tensor, low: Tensor) -> Tensor:
        return image[:, :, : low.shape[2] * self.scale, : low.shape[3] * self.scale].cpu()
