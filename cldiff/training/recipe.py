"""The `train` section of params.yaml."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from cldiff import layout
from cldiff.model.architecture import Architecture
from cldiff.settings import Section, within

PHASES = {"refine": ("predict", "colour", "diffuse", "polish"), "pixel": ("diffuse",), "swinir": ("predict",)}
REFINER = ("refiner", "refiner_widths", "refiner_blocks", "temperature")
UNREAD = {
    "refine": ("timesteps",),
    "pixel": REFINER,
    "swinir": (*REFINER, "widths", "blocks", "attention", "timesteps", "sampling_steps"),
}
"""The settings of `network` that each kind has no use for."""


@dataclass(frozen=True, kw_only=True)
class Phase(Section):
    steps: int = within(ge=0)
    batch: int = within(ge=1, le=4096)
    patch: int = within(ge=16, le=1024, multiple_of=16)
    """Input pixels, so that a step costs the same at each scale. A smaller tile is used whole."""
    rate: float = within(gt=0, le=1)


@dataclass(frozen=True, kw_only=True)
class Predict(Phase):
    candidates: int = within(ge=1, le=64)
    """Each patch is drawn from this many, in proportion to their detail: bare paper has little to teach."""
    loss: str = "psnr"

    def __post_init__(self) -> None:
        if self.loss != "psnr":  # the usual settings are checked without importing torch
            from cldiff.training.losses import LOSSES

            if self.loss not in LOSSES:
                raise ValueError(f"loss must be one of {', '.join(LOSSES)}")


@dataclass(frozen=True, kw_only=True)
class Colour(Phase):
    candidates: int = within(ge=1, le=64)
    """Each patch is drawn from this many, in proportion to their red strokes."""
    seals: float = within(ge=1, default=1.0)
    """The weight of red ink in the error. At 1 a stroke that may be red or paper gets the brown between the two."""


@dataclass(frozen=True, kw_only=True)
class Polish(Phase):
    perceptual: float = within(ge=0)
    fidelity: float = within(ge=0)
    adversarial: float = within(ge=0, default=1.0)
    spectral: float = within(ge=0, default=0.0)
    """Clean inputs alone pay it. A degraded one holds no trace of its grain, and guessing it stipples the strokes."""


NO_COLOUR = Colour(steps=0, batch=12, patch=32, rate=0.004, candidates=32)


@dataclass(frozen=True, kw_only=True)
class Recipe(Section):
    seed: int = within(ge=0, lt=2**32)
    start_from: str | None
    reuse: Literal["all", "predictor"] = "all"
    """Of `start_from`. With `predictor`, a new refiner is built as `network` describes it."""
    network: Architecture
    predict: Predict
    diffuse: Phase
    polish: Polish
    colour: Colour = NO_COLOUR
    optimizer: Literal["muon", "adam"]
    anneal: bool
    degraded: float = within(ge=0, le=1)
    harsh: float = within(ge=0, le=1)
    validations: int = within(ge=1)
    compile: bool

    def __post_init__(self) -> None:
        if not self.phases():
            raise ValueError(f"a {self.network.kind} network has no steps to train for")
        if self.reuse == "predictor" and (self.start_from is None or self.network.kind != "refine"):
            raise ValueError("reuse: predictor needs start_from, and a refine network")

    def start_file(self, scale: int) -> Path | None:
        if self.start_from == "shipped":
            return layout.shipped(scale)
        return None if self.start_from is None else Path(self.start_from.replace("{scale}", str(scale)))

    def phases(self) -> dict[str, Phase]:
        """Those that this kind of network has and that have steps, in order."""
        return {name: getattr(self, name) for name in PHASES[self.network.kind] if getattr(self, name).steps}

    def check_against(self, train: "Recipe") -> None:
        """Refuse a variant's change to `train` that would have no effect, and so report a false "no difference"."""
        ours, theirs = asdict(self), asdict(train)
        for section, key, reason in self._idle():
            if ours[section][key] != theirs[section][key]:
                raise ValueError(f"{section}.{key} would have no effect, because {reason}")

    def _idle(self) -> Iterator[tuple[str, str, str]]:
        """The settings that this recipe does not read, each with its section and the reason."""
        kind = self.network.kind
        for key in UNREAD[kind]:
            yield "network", key, f"a {kind} network has no such part"
        if self.start_from is not None:
            for key in asdict(self.network):
                if key != "kind" and (self.reuse == "all" or key in ("widths", "blocks")):
                    yield "network", key, "the weights in start_from bring their own network"
        for name in PHASES["refine"]:
            if name not in self.phases():
                for key, value in asdict(getattr(self, name)).items():
                    if key != "steps" or value:
                        yield name, key, "that phase does not run"
