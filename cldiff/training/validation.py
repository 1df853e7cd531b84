"""Scores on the validation works while training runs."""

from pathlib import Path

import torch
from torch import Tensor

from cldiff.dataset.pairs.degrade import INPUTS
from cldiff.dataset.tiles.store import read_png
from cldiff.model import colour
from cldiff.model.network import Network
from cldiff.model.pixel import PixelDiffusion
from cldiff.training.data import Batch, to_float
from cldiff.training.objectives import DiffusePixels

MOST_IMAGES = 16


class Validation:
    def __init__(self, tiles: Path, pairs: Path) -> None:
        names = sorted(path.name for path in (tiles / "val").glob("*.png"))[:MOST_IMAGES]

        def read(folder: Path) -> list[Tensor]:
            return [to_float(torch.from_numpy(read_png(folder / name))[None]) for name in names]

        self.truths = read(tiles / "val")
        self.inputs = {kind: read(pairs / "val" / kind) for kind in INPUTS}

    @torch.no_grad()
    def __call__(self, network: Network, phase: str) -> dict[str, float]:
        if isinstance(network, PixelDiffusion):
            return {"val_loss": self._noise_error(network)}
        texture = 0.0 if phase == "predict" else network.default_texture
        prefix = "val_psnr" if phase == "predict" else "val_textured_psnr"
        return {prefix + ("" if k == "clean" else f"_{k}"): self._psnr(network, k, texture) for k in self.inputs}

    def _psnr(self, network: Network, kind: str, texture: float) -> float:
        inner = slice(network.scale, -network.scale)
        errors = (
            colour.luma(network.enlarge(low, texture=texture, seed=0).clamp(0, 1) - truth)[..., inner, inner]
            * 219
            / 255
            for low, truth in zip(self.inputs[kind], self.truths, strict=True)
        )
        return torch.stack([-10 * error.square().mean().log10() for error in errors]).mean().item()

    def _noise_error(self, network: PixelDiffusion) -> float:
        """Sampling takes thousands of steps, so this is Eq. 10 on each image's corner, at four fixed levels."""
        objective, generator, losses = DiffusePixels(network), torch.Generator().manual_seed(0), []
        for low, truth in zip(self.inputs["clean"], self.truths, strict=True):
            size = min(128, min(truth.shape[2:]) // 64 * 64)
            low, truth = (
                x[..., :n, :n].expand(4, -1, -1, -1) for x, n in ((low, size // network.scale), (truth, size))
            )
            parts = (
                low,
                truth,
                torch.arange(0.125, 1, 0.25),
                torch.randn(truth.shape, generator=generator),
            )
            losses.append(objective(Batch(*(part.to(network.device) for part in parts)))["loss"])
        return torch.stack(losses).mean().item()
