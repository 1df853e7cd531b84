"""The `augment` section of params.yaml."""

from dataclasses import dataclass

from cldiff.settings import Section, within


@dataclass(frozen=True)
class AugmentSettings(Section):
    tile: int = within(ge=64, le=1024, multiple_of=64)
    tiles: int = within(ge=1, le=10_000)
    native: float = within(ge=0, le=1)
    bold: float = within(ge=0, le=1)
    held_out: int = within(ge=64, le=2048, multiple_of=4)
    seed: int = within(ge=0)
    seals: float = within(ge=0, le=1, default=0.2)
    recoloured: float = within(ge=0, le=1, default=0.1)
