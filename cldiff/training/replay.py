"""A training step as one CUDA graph, which spares the host launching each of its many small kernels."""

from collections.abc import Callable

import torch

from cldiff.training.data import Batch
from cldiff.training.objectives import Terms

WARM_UP = 3
"""Ordinary steps, in which the optimisers make their state and cuDNN picks its kernels."""


class Replay:
    """Calls `update` a few times, then records it. From then on it must do the same work for every batch."""

    def __init__(self, update: Callable[[Batch], Terms]) -> None:
        self.update, self.calls = update, 0
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self, batch: Batch) -> Terms:
        """The next call overwrites the terms that this one returns."""
        self.calls += 1
        if self.calls <= WARM_UP:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                terms = self.update(batch)
            torch.cuda.synchronize()
            return terms
        if self.calls == WARM_UP + 1:
            self.batch = Batch(*(part.clone() for part in batch))
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.terms = self.update(self.batch)
        for recorded, part in zip(self.batch, batch, strict=True):
            recorded.copy_(part)
        self.graph.replay()
        return self.terms
