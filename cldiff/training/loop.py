"""The training loop: each phase in turn, with logging, validation and checkpoints."""

import math
import time
from pathlib import Path

import torch
from torch import Tensor

from cldiff.errors import CLDiffError
from cldiff.model.network import Network
from cldiff.progress import Progress, Report
from cldiff.training.checkpoint import Checkpoint
from cldiff.training.data import Pairs
from cldiff.training.learner import Learner
from cldiff.training.recipe import Recipe
from cldiff.training.validation import Validation

CHECKPOINT_SECONDS = 30
CHECKPOINT_SHARE = 0.015
"""Of training time, at most. A large network is saved less often."""
LOGS_A_PHASE = 100
LONGEST_LOG_GAP = 200


class OutOfTime(Exception):
    """The run has stopped at its deadline, and its checkpoint is written."""


def fit(
    network: Network,
    recipe: Recipe,
    pairs: Pairs,
    validate: Validation,
    path: Path,
    report: Report,
    deadline: float = math.inf,
) -> Checkpoint:
    """Train `network` in place, from the checkpoint at `path` if there is one. It ends with its averaged weights.

    `deadline` is a time on the monotonic clock.
    """
    state = Checkpoint.load(path)
    rank, world = 0, 1
    if torch.distributed.is_initialized():
        rank, world = torch.distributed.get_rank(), torch.distributed.get_world_size()
    total, end = sum(phase.steps for phase in recipe.phases().values()), 0
    started, due = time.monotonic() - state.seconds, time.monotonic() + CHECKPOINT_SECONDS
    for name, phase in recipe.phases().items():
        start, end = end, end + phase.steps
        if state.step > end:
            continue
        learner = Learner(network, name, recipe)
        if state.step > start:
            learner.restore(state)
        validations = {start - (-phase.steps * i // recipe.validations) for i in range(1, recipe.validations + 1)}
        gap = min(-(-phase.steps // LOGS_A_PHASE), LONGEST_LOG_GAP)
        recent: list[Tensor] = []
        while state.step < end:
            batch = pairs.batch(phase, recipe.degraded, recipe.seed, state.step, slice(rank, None, world), recipe.harsh)
            terms = learner.step(batch, state.step - start)
            recent.append(torch.stack(list(terms.values())))
            state.step += 1
            if state.step % gap and state.step not in validations:
                continue  # reading the loss makes the host wait for the GPU
            means = _mean(recent, world)
            recent.clear()
            if not (means.isfinite().all() and torch.nn.utils.get_total_norm(learner.trained).isfinite()):
                raise CLDiffError(
                    f"the loss is no longer finite at step {state.step}; lower train.{name}.rate."
                    + (f" The last good checkpoint is {path}" if path.exists() else "")
                )
            if rank:
                continue
            metrics = dict(zip(terms, means.tolist(), strict=True))
            if state.step in validations:
                with learner.averaged():
                    metrics |= validate(network, name, learner.objective)
            state.history.append({"step": state.step, "phase": name, **metrics})
            now = time.monotonic()
            if now > min(due, deadline) or state.step in validations:
                state.tensors, state.seconds = learner.state(), now - started
                state.save(path)
                due = time.monotonic() + max(CHECKPOINT_SECONDS, (time.monotonic() - now) / CHECKPOINT_SHARE)
            report(Progress(state.step, total, name, metrics))
            if now > deadline and state.step < total:
                raise OutOfTime
        learner.adopt_average()
    return state


def _mean(terms: list[Tensor], world: int) -> Tensor:
    """Over the recent steps and over the processes, so that all of them stop together."""
    means = torch.stack(terms).mean(0) / world
    if world > 1:
        torch.distributed.all_reduce(means)
    return means
