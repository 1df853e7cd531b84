"""Adaptive sparse domain selection with adaptive regularisation (Dong, Zhang, Shi and Wu, 2011)."""

from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from cldiff.methods.sparse.dictionary import Coder, Dictionary
from cldiff.methods.sparse.patches import SIZE, STRIDE, Neighbours, extract
from cldiff.methods.sparse.solver import Shrinkage, SparseMethod, Step

LEARNED = Path(__file__).with_name("asds.safetensors")
"""Written by `cldiff.evaluation.sparse.learn`."""
BANDWIDTH = 300.0
STRENGTH = 3.0
AUTOREGRESSIVE = 0.03
NON_LOCAL = 0.04
ROUNDS, ITERATIONS = 3, 16


def _prior(dictionary: Dictionary, filters: Tensor, plane: Tensor) -> Step:
    """Sparse codes in the best of the learned sub-dictionaries, with autoregressive and non-local regularisation."""
    coder = Coder(dictionary, plane)
    neighbours = Neighbours.find(plane, BANDWIDTH)
    shrink = Shrinkage(plane, coder, neighbours, torch.zeros_like(extract(plane)), STRENGTH)
    height, width = plane.shape
    # Each pixel takes the autoregressive model of the patch that is centred on it.
    labels = coder.labels.view((height - SIZE) // STRIDE + 1, -1)
    taps = filters[labels.repeat_interleave(STRIDE, 0).repeat_interleave(STRIDE, 1)].permute(2, 0, 1)
    taps = functional.pad(taps, ((SIZE - STRIDE) // 2,) * 4).flatten(1).contiguous()

    def step(estimate: Tensor) -> Tensor:
        error = (taps * functional.unfold(estimate[None], 3, padding=1)).sum(dim=0)  # (I - A) x
        autoregressive = functional.fold(taps * error, (height, width), 3, padding=1)[0]
        non_local = estimate - shrink.average(neighbours.estimate(estimate))  # (I - B) x
        return shrink(estimate - AUTOREGRESSIVE * autoregressive - NON_LOCAL * non_local)

    return step


def asds(scale: int, device: torch.device) -> SparseMethod:
    learned = {name: tensor.to(device, torch.float32) for name, tensor in load_file(LEARNED).items()}
    prior = partial(_prior, Dictionary(learned["centroids"], learned["bases"]), learned["filters"])
    return SparseMethod(scale, device, prior, ROUNDS, ITERATIONS)
