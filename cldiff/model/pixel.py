"""The paper's configuration: diffusion of the whole RGB image, by predicting the noise."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from cldiff.model import resample, samplers
from cldiff.model.architecture import Architecture
from cldiff.model.network import Network
from cldiff.model.noise import Noise
from cldiff.model.schedule import Schedule, image_from_noise
from cldiff.model.unet import UNet, channels_last, conv

WINDOW = 512
"""Output pixels: the size of the paper's images, over which it takes its statistics."""
NORM_GROUPS = 16


class PixelDiffusion(Network):
    """Images run from -1 to 1 inside."""

    samples_only = True

    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__(architecture, scale)
        self.align = self.margin = WINDOW // scale
        self.default_texture = 1.0
        self.schedule = Schedule.linear(architecture.timesteps)
        widths, blocks = architecture.widths, architecture.blocks
        self.stem = conv(6, widths[0])
        self.body = UNet(widths, blocks, architecture.attention, WINDOW, conditioned=True, groups=NORM_GROUPS)
        self.head = conv(widths[0], 3, 0.05)

    def condition(self, low: Tensor) -> Tensor:
        """y of Eq. 9, enlarged."""
        return resample.enlarge(2 * low - 1, self.scale)

    def noise(self, xt: Tensor, rho: Tensor, condition: Tensor) -> Tensor:
        """f_theta of Eq. 10."""
        with self.reduced_precision(xt):
            x = channels_last(torch.cat([xt, condition], 1))
            return self.head(self.body(self.stem(x), rho)).float()

    def states(self, low: Tensor, texture: float, noise: Noise, *, every: bool) -> Iterator[Tensor]:
        condition = self.condition(low)

        def image(xt: Tensor, rho: float) -> Tensor:
            estimate = self.noise(xt, torch.full((1,), rho, device=xt.device), condition)
            return image_from_noise(xt, rho, estimate).clamp(-1, 1)

        def draw(t: int) -> Tensor:
            return F.pixel_shuffle(noise(3 * self.scale**2, low, t), self.scale)

        for x in samplers.ancestral(image, self.schedule.spaced(self.sampling_steps), draw):
            yield (x + 1) / 2
