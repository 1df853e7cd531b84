"""The `pairs` section of params.yaml."""

from dataclasses import dataclass

from cldiff.settings import Section, within


@dataclass(frozen=True)
class PairSettings(Section):
    degraded: int = within(ge=1, le=16)
    seed: int = within(ge=0)
