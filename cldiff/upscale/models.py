"""The models behind a `--model` value, and which of them a scale takes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import torch

from cldiff import methods
from cldiff.files import sha256
from cldiff.methods.method import Method
from cldiff.model import weights

STRETCH = 1.2
"""Up to this much beyond a model's scale, resampling its result is as faithful as reducing a larger model's."""
ANOTHER_PASS = 1.5
"""Texture that would be stretched this much gets another pass."""


@dataclass(frozen=True)
class Model:
    method: Method
    name: str = "custom"
    digest: str = ""
    """Of the weights."""
    foreign: bool = False
    """Someone else's network, which may draw texture without being asked."""

    def invents(self, texture: float) -> str:
        """A key of `record.INVENTED`."""
        if self.name in methods.BUILT_IN and not self.digest:
            return "nothing" if self.name == "bicubic" else "detail"
        return "texture" if texture or self.foreign or self.method.samples_only else "detail"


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

    def nearest(self, scale: float) -> Model:
        return self.at(next((each for each in self.scales if each * STRETCH >= scale), self.scales[-1]))

    def passes(self, scale: float, texture: float) -> list[Model]:
        """A second pass sharpens the first one's guesses. That looks better, and is less faithful than resampling."""
        first = self.nearest(scale)
        rest = scale / first.method.scale
        return [
            first,
            *(self.passes(rest, texture) if rest >= ANOTHER_PASS and first.invents(texture) == "texture" else ()),
        ]
