"""One phase's moving parts: the objective, its optimisers, and the running average of the weights."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from cldiff.model.network import Network
from cldiff.training import objectives
from cldiff.training.checkpoint import Checkpoint
from cldiff.training.data import Batch
from cldiff.training.objectives import Terms
from cldiff.training.optimizer import optimizers
from cldiff.training.polish import PolishSamples
from cldiff.training.recipe import Recipe
from cldiff.training.replay import Replay

OBJECTIVES: dict[tuple[str, str], Callable[[Any, Recipe], objectives.Objective]] = {
    ("refine", "predict"): objectives.PredictMean,
    ("refine", "diffuse"): objectives.DiffuseResidual,
    ("refine", "polish"): PolishSamples,
    ("refine", "colour"): objectives.RestoreColour,
    ("pixel", "diffuse"): objectives.DiffusePixels,
    ("swinir", "predict"): objectives.PredictSwinIR,
}


class Learner:
    def __init__(self, network: Network, phase: str, recipe: Recipe) -> None:
        torch.manual_seed(recipe.seed)
        self.phase, self.anneal = recipe.phases()[phase], recipe.anneal
        network.requires_grad_(False).zero_grad()
        self.objective = OBJECTIVES[network.architecture.kind, phase](network, recipe)
        self.trained: list[Tensor] = [value for value in self.objective.parameters() if value.requires_grad]
        self.averages = [value.detach().clone() for value in self.trained]
        self.current_rate = torch.zeros((), device=network.device)
        self.optimizers = optimizers(self.objective, recipe.optimizer, network.precision)
        self.forward: Callable[[Batch], Terms] = self.objective
        self.update: Callable[[Batch], Terms] = self._update
        shared = torch.distributed.is_initialized()
        if shared:
            self.forward = DistributedDataParallel(self.objective)
        if recipe.compile and network.device.type == "cuda":
            self.forward = torch.compile(self.forward, dynamic=False)
            self.update = self._update if shared else Replay(self._update)

    def rate(self, step: int) -> float:
        """With `anneal`: a short warm-up, then a straight fall towards zero."""
        warm_up = min(200, self.phase.steps / 20)
        return self.phase.rate * (min((step + 1) / warm_up, 1 - step / self.phase.steps) if self.anneal else 1)

    def step(self, batch: Batch, step: int) -> Terms:
        """`step` counts from 0 within the phase."""
        self.current_rate.fill_(self.rate(step))
        terms = self.update(batch)
        with torch.no_grad():  # the average spans about the last twentieth of the steps so far
            torch._foreach_lerp_(self.averages, self.trained, 1 / (1 + step / 20))
        return terms

    def _update(self, batch: Batch) -> Terms:
        for value in self.trained:
            value.grad = None
        terms = self.forward(batch)
        terms["loss"].backward()
        nn.utils.clip_grad_norm_(self.trained, 1.0, foreach=None)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self.current_rate
            optimizer.step()
        return {name: value.detach() for name, value in terms.items()}

    @torch.no_grad()
    def adopt_average(self) -> None:
        torch._foreach_copy_(self.trained, self.averages)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        current = [value.detach().clone() for value in self.trained]
        self.adopt_average()
        yield
        with torch.no_grad():
            torch._foreach_copy_(self.trained, current)

    def state(self) -> dict[str, Tensor]:
        tensors = dict(self.objective.named_parameters()) | {f"average.{i}": x for i, x in enumerate(self.averages)}
        for number, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer.{number}.{index}.{name}": value for name, value in state.items()}
        return tensors

    @torch.no_grad()
    def restore(self, checkpoint: Checkpoint) -> None:
        for name, value in self.objective.named_parameters():
            value.copy_(checkpoint.tensors[name])
        for i, average in enumerate(self.averages):
            average.copy_(checkpoint.tensors[f"average.{i}"])
        for number, optimizer in enumerate(self.optimizers):
            weights = [weight for group in optimizer.param_groups for weight in group["params"]]
            states: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, stored in checkpoint.under(f"optimizer.{number}.").items():
                index, name = key.split(".")
                # Fused Adam reads its moments in the weight's memory layout, which the file does not keep.
                weight = weights[int(index)]
                states[int(index)][name] = (
                    torch.empty_like(weight).copy_(stored) if stored.shape == weight.shape else stored
                )
            optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
