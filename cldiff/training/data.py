"""Training batches. Each is a function of the seed and the step, so resuming and sharing out need no saved state."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cldiff.dataset.tiles import store
from cldiff.model import colour, filters
from cldiff.model.predictor import JPEG_BLOCK
from cldiff.model.tensors import to_float
from cldiff.training.harsh import harshen
from cldiff.training.recipe import Colour, Phase, Predict

SEAL_DETAIL = 0.03
"""The most that red strokes add to a patch's detail. Seals are a small part of a tile, and would seldom be drawn."""


class Batch(NamedTuple):
    low: Tensor
    high: Tensor
    time: Tensor
    """Uniform in 0..1: the place in the diffusion's schedule."""
    noise: Tensor
    """Gaussian, shaped like `high`."""
    chance: Tensor
    """Eight uniform numbers for each pair, for the objective's own random choices."""
    clean: Tensor
    """Whether each input is a plain reduction."""


def _is_warm(planes: Tensor) -> Tensor:
    """Whether each patch has only the colours of paper, silk, ink and cinnabar, unlike most recoloured tiles."""
    red, blue = planes[:, 1:].flatten(2).unbind(1)
    return (red.amin(1) > -0.04) & (blue.amax(1) < 0.06) & (blue.amin(1) > -0.3)


def _by_detail(patches: Tensor, shape: tuple[int, int], luma_weight: float, random: np.random.Generator) -> Tensor:
    """One index from each row of random candidates, with a chance in proportion to the patch's fine detail."""
    rows, waits = (
        torch.from_numpy(x).to(patches.device)
        for x in (random.integers(len(patches), size=shape), random.standard_exponential(shape, np.float32))
    )
    planes = colour.to_luma_chroma(to_float(patches[rows.flatten()])).contiguous()
    luma, red, blue = (planes - filters.blur(planes, 1)).std((2, 3)).unbind(1)
    detail = luma_weight * luma + 1e-6 + _is_warm(planes) * (2 * (red - blue)).clamp(0, SEAL_DETAIL)
    return rows.gather(1, (detail.view(shape) / waits).argmax(1, keepdim=True))[:, 0]


class Pairs:
    def __init__(self, tiles: Path, pairs: Path, device: torch.device) -> None:
        index = store.read_index(pairs / "pairs.json")
        self.scale, self.version, self.device = index["scale"], index["version"], device
        self.high, self.low = (
            torch.from_numpy(np.load(p, mmap_mode="c")) for p in (tiles / "train.npy", pairs / "low.npy")
        )
        if device.type == "cuda" and self.high.nbytes + self.low.nbytes < torch.cuda.mem_get_info(device)[0] / 2:
            self.high, self.low = self.high.to(device), self.low.to(device)

    def batch(
        self, phase: Phase, degraded: float, seed: int, step: int, share: slice = slice(None), harsh: float = 0
    ) -> Batch:
        """`share` picks one process's part of the whole batch."""
        random = np.random.default_rng([seed, step])
        if isinstance(phase, Colour):
            degraded **= 1 / 3  # a clean input has lost little colour
        size, count = min(phase.patch, self.low.shape[2]), phase.batch
        side = size * self.scale
        rows = random.integers(len(self.low), size=count)
        versions = random.integers(1, self.low.shape[1], size=count) * (random.random(count) < degraded)
        chosen = torch.from_numpy(np.stack([rows, versions])[:, share]).to(self.low.device, non_blocking=True)
        top, left = (int(i) * JPEG_BLOCK for i in random.integers((self.low.shape[2] - size) // JPEG_BLOCK + 1, size=2))
        patches = self.low.narrow(2, top, size).narrow(3, left, size)
        if isinstance(phase, Predict | Colour) and phase.candidates > 1:
            luma_weight = 1 if isinstance(phase, Predict) else 0.02
            chosen[0] = _by_detail(patches[:, 0], (count, phase.candidates), luma_weight, random)[share]
        low = patches[chosen[0], chosen[1]]
        high = self.high.narrow(1, top * self.scale, side).narrow(2, left * self.scale, side)[chosen[0]]
        flips, transposed = [axis for axis in (1, 2) if random.random() < 0.5], random.random() < 0.5
        low, high = (
            to_float((x.transpose(1, 2) if transposed else x).to(self.device).flip(flips).contiguous())
            for x in (low, high)
        )
        generator = torch.Generator(self.device).manual_seed(int(random.integers(2**63)))
        # Stratified, so that every batch covers the schedule.
        time = (torch.arange(count, device=self.device) + random.random()) / count
        noise = torch.randn(count, 3, side, side, generator=generator, device=self.device)
        chance = torch.rand(count, 8, generator=generator, device=self.device)
        draws = random.random(count)
        for row, place in enumerate(range(count)[share]):
            if draws[place] < harsh:
                own = np.random.default_rng([seed, step, 1 + place])
                low[row], high[row] = harshen(low[row, None], high[row, None], own)
        return Batch(low, high, time[share], noise[share], chance[share], (chosen[1] == 0).to(self.device))
