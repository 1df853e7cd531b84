"""Lightweight SwinIR (Liang et al., 2021), so that the same trainer can train the paper's strongest baseline."""

import warnings
from collections.abc import Iterator

from torch import Tensor

from cldiff.model.architecture import Architecture
from cldiff.model.network import Network
from cldiff.model.noise import Noise


class LightSwinIR(Network):
    align = multiple = 8
    margin = 32

    def __init__(self, architecture: Architecture, scale: int) -> None:
        from spandrel.architectures.SwinIR import SwinIR

        super().__init__(architecture, scale)
        self.default_texture = 0.0
        warnings.filterwarnings("ignore", "torch.meshgrid")  # spandrel calls it in a way that torch frowns on
        self.body = SwinIR(
            embed_dim=60,
            depths=[6] * 4,
            num_heads=[6] * 4,
            window_size=8,
            mlp_ratio=2,
            drop_path_rate=0,
            upscale=scale,
            upsampler="pixelshuffledirect",
        )

    def predict(self, low: Tensor) -> Tensor:
        with self.reduced_precision(low):
            return self.body(low).float()

    def states(self, low: Tensor, texture: float, noise: Noise, *, every: bool) -> Iterator[Tensor]:
        yield self.predict(low)
