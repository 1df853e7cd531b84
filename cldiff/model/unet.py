"""The U-Net (Fig. 4), with energy attention at its coarsest level."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cldiff.model import fused
from cldiff.model.attention import ATTENTION
from cldiff.model.windows import WindowedGroupNorm, Windows

EMBEDDING = 64


def conv(inputs: int, outputs: int, gain: float = 1.0) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, 3, padding=1)
    for parameter in layer.parameters():
        parameter.data.mul_(gain)
    return layer


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def _down(fine: int, coarse: int, smooth: bool) -> nn.Module:
    return nn.Sequential(nn.AvgPool2d(2), nn.Conv2d(fine, coarse, 1)) if smooth else nn.Conv2d(fine, coarse, 2, 2)


def _up(coarse: int, fine: int, smooth: bool) -> nn.Module:
    if smooth:
        return nn.Sequential(nn.Conv2d(coarse, fine, 1), nn.Upsample(scale_factor=2, mode="bilinear"))
    return nn.ConvTranspose2d(coarse, fine, 2, 2)


class LevelEmbedding(nn.Module):
    """Fourier features of the noise level, which conditions the network in the place of the step number."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(EMBEDDING, EMBEDDING)

    def forward(self, rho: Tensor) -> Tensor:
        angle = torch.atan2((1 - rho).sqrt(), rho.sqrt()).reshape(-1, 1)
        turns = angle * 2 ** torch.linspace(-1, 6, EMBEDDING // 2, device=rho.device)
        return F.silu(self.mix(torch.cat([turns.cos(), turns.sin()], 1)))


class Block(nn.Module):
    def __init__(self, width: int, windows: Windows, attention: str, conditioned: bool, groups: int) -> None:
        super().__init__()
        self.norm = WindowedGroupNorm(groups, width, windows) if groups else nn.Identity()
        self.first = conv(width, width, 2)
        self.level = nn.Linear(EMBEDDING, 2 * width) if conditioned else None
        self.second = conv(width, width, 0.5)
        self.attention = ATTENTION[attention](width, windows)

    def forward(self, x: Tensor, embedding: Tensor | None) -> Tensor:
        """Without gradients, it may overwrite `x`."""
        weight, bias, levels = self.first.weight, self.first.bias, None
        assert bias is not None
        if self.level is not None:
            gain, shift = self.level(embedding).float()[:, :, None, None].chunk(2, 1)
            if gain.shape[0] == 1:  # one noise level for the whole batch, which folds into the convolution
                weight, bias = weight * (1 + gain.transpose(0, 1)), (bias * (1 + gain.flatten())).add_(shift.flatten())
            else:
                levels = shift, 1 + gain
        if levels is None and fused.applies(x):
            h = fused.conv_silu(self.norm(x), weight, bias)
            if isinstance(self.attention, nn.Identity):
                return fused.add_conv_(x, h, self.second)
        else:
            h = F.conv2d(self.norm(x), weight, bias, padding=1)
            if levels is not None:
                h = torch.addcmul(levels[0].to(h.dtype), h, levels[1].to(h.dtype))
            h = F.silu(h, inplace=True)
        h = self.second(h)
        return self.attention(h).add_(x)


class UNet(nn.Module):
    """Maps `widths[0]` feature channels to as many. `blocks[i]` blocks run on the way down, and again on the way up."""

    def __init__(
        self,
        widths: Sequence[int],
        blocks: Sequence[int],
        attention: str,
        window: int,
        *,
        conditioned: bool = False,
        groups: int = 0,
        smooth: bool = False,
    ) -> None:
        """With `smooth`, levels are joined by fixed filters, which treat all positions nearly alike."""
        super().__init__()
        coarsest = len(widths) - 1

        def stack(level: int) -> nn.ModuleList:
            attends = blocks[level] // 2 if level == coarsest else None
            return nn.ModuleList(
                Block(
                    widths[level], Windows(window >> level), attention if i == attends else "none", conditioned, groups
                )
                for i in range(blocks[level])
            )

        self.embed = LevelEmbedding() if conditioned else None
        self.encoder = nn.ModuleList(stack(level) for level in range(coarsest + 1))
        self.decoder = nn.ModuleList(stack(level) for level in range(coarsest))
        self.down = nn.ModuleList(_down(fine, coarse, smooth) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(_up(coarse, fine, smooth) for fine, coarse in pairwise(widths))

    def forward(self, x: Tensor, rho: Tensor | None = None) -> Tensor:
        embedding = None if self.embed is None else self.embed(rho)
        skips = []
        for level, stack in enumerate(self.encoder):
            for block in stack.children():
                x = block(x, embedding)
            if level < len(self.down):
                skips.append(x)
                x = self.down[level](x)
        for level in reversed(range(len(self.up))):
            x = self.up[level](x).add_(skips.pop())
            for block in self.decoder[level].children():
                x = block(x, embedding)
        return x
