"""The `dedupe` section of params.yaml."""

from dataclasses import dataclass

from cldiff.settings import Section, within


@dataclass(frozen=True, kw_only=True)
class DedupeSettings(Section):
    min_side: int = within(ge=64)
    min_sharpness: float = within(ge=0, le=1)
    val: float = within(ge=0, le=0.45)
    test: float = within(ge=0, le=0.45)
    include: tuple[str, ...]
    exclude: tuple[str, ...]
