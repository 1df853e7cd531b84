"""The models behind a `--model` value, and which of them a scale takes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from math import prod
from pathlib import Path
from typing import Self

import torch

from cldiff import methods
from cldiff.files import sha256
from cldiff.methods.method import Method
from cldiff.model import weights

STRETCH = 1.0
"""Resampling may enlarge this much after the passes, where another pass would cost far more than it gains."""


@dataclass(frozen=True)
class Model:
    method: Method
    name: str = "custom"
    digest: str = ""
    """Of the weights."""
    foreign: bool = False
    """Someone else's network, which may draw texture without being asked."""


class Models:
    """The shipped and the built-in methods come in two scales, and a file in one. Each is loaded when first needed."""

    def __init__(self, scales: tuple[int, ...], load: Callable[[int], Model]) -> None:
        self.scales, self.at = scales, cache(load)

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls((model.method.scale,), lambda _: model)

    @classmethod
    def load(cls, model: str | Path | None, device: str | torch.device | None) -> Self:
        def load(scale: int | None) -> Model:
            found = methods.locate(model, scale)
            method = methods.load(found, scale, device=device)
            if not found.path:
                return Model(method, found.name)
            return Model(method, found.name, sha256(found.path), not weights.is_ours(found.path))

        return cls((2, 4), load) if model in (None, methods.SHIPPED, *methods.BUILT_IN) else cls.of(load(None))

    def passes(self, scale: float) -> list[Model]:
        """The fewest passes that reach `scale`, overshooting least. The smaller comes first, which costs less."""
        plans = (plan for count in range(1, 5) for plan in combinations_with_replacement(self.scales, count))
        return [self.at(each) for each in next(plan for plan in plans if prod(plan) * STRETCH >= scale)]

    def nearest(self, scale: float) -> Model:
        """The one pass that comes closest."""
        return self.at(next((each for each in self.scales if each * STRETCH >= scale), self.scales[-1]))
