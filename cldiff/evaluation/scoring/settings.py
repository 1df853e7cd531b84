"""The `evaluate` section of params.yaml."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cldiff.settings import Section, within

if TYPE_CHECKING:
    from cldiff.evaluation.scoring.perceptual import Vgg


@dataclass(frozen=True)
class EvaluateSettings(Section):
    degraded_inputs: tuple[Literal["jpeg", "scan"], ...]
    """Scored beside the clean input."""
    lpips: bool
    vgg_weights: Path | None
    """A safetensors file with VGG-16's `features.*` tensors, in place of the download."""
    sampling_steps: tuple[int, ...]
    """Further step counts at which the first variant is scored."""
    batch: int = within(ge=1)
    seed: int = within(ge=0, lt=2**31)

    def __post_init__(self) -> None:
        if any(steps < 1 for steps in self.sampling_steps):
            raise ValueError("sampling_steps must each be 1 or more")

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("clean", *dict.fromkeys(self.degraded_inputs))

    def vgg(self) -> "Vgg | None":
        if not self.lpips:
            return None
        from cldiff.evaluation.scoring.perceptual import Vgg

        return Vgg(self.vgg_weights)
