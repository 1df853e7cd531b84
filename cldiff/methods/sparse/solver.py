"""Iterative shrinkage, which ASDS and NCSR share. They differ in the prior that each round sets up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cldiff import bt601
from cldiff.methods.method import Deterministic
from cldiff.methods.sparse.dictionary import Coder
from cldiff.methods.sparse.patches import Averager, Neighbours, centred, extract
from cldiff.model import resample

Step = Callable[[Tensor], Tensor]
Prior = Callable[[Tensor], Step]
"""Adapts to the current estimate, and gives the step that moves an estimate toward the prior."""

BORDER = 4


class Shrinkage:
    """Soft thresholding of each patch's code about a centre, as the MAP estimate under a Laplacian prior.

    The threshold is `strength / deviation`, and each coefficient's deviation is measured over the similar patches.
    """

    def __init__(self, plane: Tensor, coder: Coder, neighbours: Neighbours, centre: Tensor, strength: float) -> None:
        every = centred(extract(plane, 1))
        origin = coder.encode(centre)
        variance = torch.zeros_like(origin)
        for similar in neighbours.index.T:
            variance += (coder.encode(every.index_select(0, similar)) - origin).square_()
        self.threshold = strength / ((variance / neighbours.index.shape[1]).sqrt() + 0.1)
        self.floor = -self.threshold
        self.coder, self.average = coder, Averager(plane)

    def __call__(self, plane: Tensor, centre: Tensor | float = 0.0) -> Tensor:
        # Soft thresholding takes away the part of a coefficient that lies within the threshold.
        codes = self.coder.encode(centred(extract(plane) - centre))
        return plane - self.average(self.coder.decode(codes.clamp_(self.floor, self.threshold)))


class Observation:
    """The input, as the antialiased bicubic reduction of the unknown image."""

    def __init__(self, low: Tensor, scale: int) -> None:
        (self.down, self.down_inverse), (self.across, self.across_inverse) = (
            (matrix.to(low) for matrix in self._reduction(size, scale)) for size in low.shape[-2:]
        )

    @staticmethod
    def _reduction(size: int, scale: int) -> tuple[Tensor, Tensor]:
        identity = torch.eye(size * scale)[None, None]
        matrix = functional.interpolate(identity, (size, size * scale), mode="bicubic", antialias=True)[0, 0]
        return matrix, torch.linalg.solve(matrix @ matrix.T, matrix).T

    def project(self, image: Tensor, low: Tensor) -> Tensor:
        """The nearest image that reduces to `low`: where the papers' gradient steps on the data term lead."""
        return image + self.down_inverse @ (low - self.down @ image @ self.across.T) @ self.across_inverse.T


@dataclass(frozen=True)
class SparseMethod(Deterministic):
    scale: int
    device: torch.device
    prior: Prior
    rounds: int
    iterations: int
    margin = 16

    def enlarge(self, low: Tensor, *, texture: float, seed: int, origin: tuple[int, int] = (0, 0)) -> Tensor:
        rows, columns = (np.pad(np.arange(size), BORDER, mode="symmetric").tolist() for size in low.shape[-2:])
        padded = low[:, :, rows][:, :, :, columns].to(self.device) * 255
        inner = slice(BORDER * self.scale, -BORDER * self.scale)
        with torch.no_grad():
            return torch.stack([self._solve(image)[:, inner, inner].cpu() for image in padded]) / 255

    def _solve(self, low: Tensor) -> Tensor:
        """Luma is restored with the prior. Chroma is only enlarged and made to agree with the input."""
        observation = Observation(low, self.scale)
        colour = observation.project(resample.enlarge(low[None], self.scale)[0], low)
        first, target = (torch.einsum("c,chw->hw", low.new_tensor(bt601.WEIGHTS), image) for image in (colour, low))
        plane = first
        for _ in range(self.rounds):
            step = self.prior(plane)
            previous = plane
            for iteration in range(self.iterations):
                ahead = plane + (plane - previous) * (iteration / (iteration + 3))  # FISTA's momentum.
                previous, plane = plane, observation.project(step(ahead), target)
        return colour + (plane - first)
