"""Scores on the validation works while training runs."""

from pathlib import Path

import numpy as np
import torch

from cldiff.dataset.pairs.degrade import INPUTS
from cldiff.dataset.tiles.store import read_png
from cldiff.images.pixels import luma, psnr
from cldiff.model.network import Network
from cldiff.model.tensors import to_pixels, to_tensor
from cldiff.training.data import Batch
from cldiff.training.objectives import Objective

MOST_IMAGES = 16


class Validation:
    def __init__(self, tiles: Path, pairs: Path) -> None:
        names = sorted(path.name for path in (tiles / "val").glob("*.png"))[:MOST_IMAGES]
        self.ground_truths = [read_png(tiles / "val" / name) for name in names]
        self.inputs = {kind: [to_tensor([read_png(pairs / "val" / kind / name)]) for name in names] for kind in INPUTS}

    @torch.no_grad()
    def __call__(self, network: Network, phase: str, objective: Objective) -> dict[str, float]:
        if not self.ground_truths:
            return {}
        if network.samples_only:
            return {"val_loss": self._loss(network, objective)}
        texture = 0.0 if phase in ("predict", "colour") else network.default_texture
        prefix = "val_psnr" if phase in ("predict", "colour") else "val_textured_psnr"
        return {prefix + ("" if k == "clean" else f"_{k}"): self._psnr(network, k, texture) for k in self.inputs}

    def _psnr(self, network: Network, kind: str, texture: float) -> float:
        results = (to_pixels(network.enlarge(low, texture=texture, seed=0))[0] for low in self.inputs[kind])
        pairs = zip(results, self.ground_truths, strict=True)
        return float(np.mean([psnr(luma(result, network.scale), luma(high, network.scale)) for result, high in pairs]))

    def _loss(self, network: Network, objective: Objective) -> float:
        """Sampling takes thousands of steps, so this is Eq. 10 on each image's corner, at four fixed levels."""
        generator, losses = torch.Generator().manual_seed(0), []
        for low, pixels in zip(self.inputs["clean"], self.ground_truths, strict=True):
            size = min(128, min(pixels.shape[:2]) // 64 * 64)
            sides = ((low, size // network.scale), (to_tensor([pixels]), size))
            low, high = (x[..., :n, :n].expand(4, -1, -1, -1) for x, n in sides)
            noise = torch.randn(high.shape, generator=generator)
            parts = low, high, torch.arange(0.125, 1, 0.25), noise, torch.zeros(4, 8), torch.ones(4, dtype=torch.bool)
            losses.append(objective(Batch(*(x.to(network.device) for x in parts)))["loss"])
        return torch.stack(losses).mean().item()
