"""Non-locally centralised sparse representation (Dong, Zhang, Shi and Li, 2013)."""

import torch
from torch import Tensor
from torch.nn import functional

from cldiff.methods.sparse.dictionary import Coder, Dictionary, training_patches
from cldiff.methods.sparse.patches import Neighbours, centred
from cldiff.methods.sparse.solver import Shrinkage, SparseMethod, Step

CLUSTERS = 64
ZOOMS = (1.0, 0.8, 0.64, 0.5)
"""Reduced copies of the estimate hold sharper edges than it does."""
BANDWIDTH = 300.0
STRENGTH = 8.0
ROUNDS, ITERATIONS = 3, 16


def _prior(plane: Tensor) -> Step:
    """Codes in a dictionary learned from the estimate itself, pulled toward their non-local estimate."""
    copies = [
        functional.interpolate(plane[None, None], scale_factor=zoom, mode="bicubic", antialias=True)[0, 0]
        for zoom in ZOOMS
    ]
    dictionary = Dictionary.learn(*training_patches(copies, most=40_000), CLUSTERS, rounds=8)
    neighbours = Neighbours.find(plane, BANDWIDTH)
    shrink = Shrinkage(plane, Coder(dictionary, plane), neighbours, centred(neighbours.estimate(plane)), STRENGTH)
    return lambda estimate: shrink(estimate, neighbours.estimate(estimate))


def ncsr(scale: int, device: torch.device) -> SparseMethod:
    return SparseMethod(scale, device, _prior, ROUNDS, ITERATIONS)
