"""The description of a network, which is stored with its weights."""

from dataclasses import dataclass
from typing import Literal

from cldiff.settings import Section, within

ABLATIONS = ("energy", "plain", "channel", "spatial", "none")


@dataclass(frozen=True, kw_only=True)
class Architecture(Section):
    kind: Literal["refine", "pixel", "swinir"]
    widths: tuple[int, ...] = within(min_length=1, max_length=5)
    blocks: tuple[int, ...]
    refiner_widths: tuple[int, ...] = within(min_length=1, max_length=5)
    refiner_blocks: tuple[int, ...]
    refiner: Literal["output", "input"] = "input"
    """The resolution at which the refiner works."""
    attention: str
    timesteps: int = within(ge=1, le=10_000, default=2000)
    """T, of a pixel network."""
    sampling_steps: int = within(ge=1, le=10_000)
    texture: float = within(ge=0, le=1)
    temperature: float = within(ge=0, le=1, default=1.0)
    """The strength of the noise that a refiner samples from. Training uses 1, and less gives cleaner strokes."""

    def __post_init__(self) -> None:
        if self.attention not in ABLATIONS:  # the usual settings are checked without importing torch
            from cldiff.model.attention import ATTENTION

            if self.attention not in ATTENTION:
                raise ValueError(f"attention must be one of {', '.join(ATTENTION)}")
        for prefix, widths, blocks in (
            ("", self.widths, self.blocks),
            ("refiner_", self.refiner_widths, self.refiner_blocks),
        ):
            if len(widths) != len(blocks):
                raise ValueError(f"{prefix}widths and {prefix}blocks need one entry each for every level")
            if not all(2 <= width <= 2048 for width in widths):
                raise ValueError(f"{prefix}widths must be from 2 to 2048")
            if not all(1 <= count <= 32 for count in blocks):
                raise ValueError(f"{prefix}blocks must be from 1 to 32")
        if self.kind == "pixel" and any(width % 16 for width in self.widths):
            raise ValueError("widths of a pixel network must be multiples of 16, its number of norm groups")
        if self.kind == "pixel" and self.sampling_steps > self.timesteps:
            raise ValueError(f"sampling_steps must be at most timesteps, which is {self.timesteps}")
