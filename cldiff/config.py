"""params.yaml, read and checked as a whole."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import AfterValidator, Discriminator, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError

from cldiff.collect.settings import CollectSettings, Source
from cldiff.dataset.pairs.settings import PairSettings
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.dataset.tiles.settings import AugmentSettings
from cldiff.errors import CLDiffError
from cldiff.evaluation.scoring.settings import EvaluateSettings
from cldiff.layout import PARAMS, scaled
from cldiff.methods import BUILT_IN, SHIPPED
from cldiff.settings import Section, with_variants, within
from cldiff.training.recipe import Recipe

Place = tuple[int | str, ...]
KINDS = {get_args(get_type_hints(source)["kind"])[0]: source for source in get_args(Source)}


def _safe(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
        raise ValueError("a name is a lower-case letter, then up to 39 lower-case letters, digits, - or _")
    return name


def _baseline(name: str) -> str:
    if name not in (*BUILT_IN, SHIPPED):
        raise ValueError(f"must be one of {', '.join((*BUILT_IN, SHIPPED))}")
    return name


Name = Annotated[str, AfterValidator(_safe)]
"""Safe in a command, a path and a DVC stage name, on any file system."""


@dataclass(frozen=True)
class TrackingSettings(Section):
    experiment: Name
    model: Name
    """Registered models are named `<model>-x<scale>`."""


@dataclass(frozen=True)
class Schedule(Section):
    cron: str | None
    timezone: str

    def check(self) -> None:
        """Apart from the other checks, because a training host has neither cronsim nor need of it."""
        from datetime import datetime
        from zoneinfo import available_timezones

        from cronsim import CronSim, CronSimError

        if self.timezone not in available_timezones():
            raise CLDiffError(f"schedule.timezone: {self.timezone!r} is not a name such as UTC or Asia/Taipei")
        if self.cron is not None:
            try:
                if len(self.cron.split()) != 5:
                    raise CronSimError("needs five fields: minute, hour, day, month, weekday")
                CronSim(self.cron, datetime.now())
            except CronSimError as error:
                raise CLDiffError(f"schedule.cron: {self.cron!r}: {error}") from None


@dataclass(frozen=True)
class Config(Section):
    collect: CollectSettings
    dedupe: DedupeSettings
    augment: AugmentSettings
    pairs: PairSettings
    train: Recipe
    variants: dict[Name, Recipe]
    baselines: tuple[Annotated[str, AfterValidator(_baseline)], ...]
    checkpoints: dict[Name, Path]
    evaluate: EvaluateSettings
    tracking: TrackingSettings
    schedule: Schedule
    sources: dict[Name, Annotated[Source, Discriminator("kind")]] = within(min_length=1)
    scales: tuple[Literal[2, 4], ...] = within(min_length=1)

    def __post_init__(self) -> None:
        for key, values in (("scales", self.scales), ("baselines", self.baselines)):
            if len(set(values)) < len(values):
                raise ValueError(f"{key}: a value is listed twice")
        if not self.methods:
            raise ValueError("variants: nothing to score, since variants, baselines and checkpoints are all empty")
        names = Counter(self.methods)
        if clashes := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"variants, baselines and checkpoints: {clashes[0]} names two methods")
        for name, recipe in self.variants.items():
            try:
                recipe.check_against(self.train)
            except ValueError as error:
                raise ValueError(f"variants.{name}.{error}") from None

    def per_scale(self, names: list[str]) -> list[str]:
        return [scaled(name, scale) for name in names for scale in self.scales]

    @property
    def methods(self) -> list[str]:
        """The name of every folder of scores, trained models first."""
        return [*self.per_scale([*self.variants, *self.baselines]), *self.checkpoints]

    @property
    def featured(self) -> str | None:
        """The variant that the report is about."""
        return next(iter(self.variants), None)

    @property
    def uses_shipped(self) -> bool:
        """Whether any method may have been trained on the shipped models' paintings."""
        return SHIPPED in self.baselines or any(recipe.start_from for recipe in self.variants.values())

    @property
    def synthetic(self) -> bool:
        return any(source.kind == "sample" for source in self.sources.values())

    def with_weights_from(self, folder: Path) -> "Config":
        """With each relative path of weights starting at `folder`."""

        def moved(recipe: Recipe) -> Recipe:
            start = recipe.start_from
            return replace(recipe, start_from=str(folder / start)) if start and start != SHIPPED else recipe

        vgg = self.evaluate.vgg_weights
        return replace(
            self,
            variants={name: moved(recipe) for name, recipe in self.variants.items()},
            checkpoints={name: folder / path for name, path in self.checkpoints.items()},
            evaluate=replace(self.evaluate, vgg_weights=vgg and folder / vgg),
        )


def load(path: Path = PARAMS) -> Config:
    try:
        with path.open("rb") as file:
            values = YAML(typ="safe", pure=True).load(file)  # YAML 1.2, as DVC reads it
    except FileNotFoundError:
        raise CLDiffError(f"no {path} here: change to a workspace, or make one with `cldiff init DIR`") from None
    except YAMLError as error:
        raise CLDiffError(f"{path} is not valid YAML: {error}") from None
    return parse(values, str(path))


def parse(values: Any, origin: str = str(PARAMS)) -> Config:
    if not isinstance(values, dict):
        raise CLDiffError(f"{origin} must be a mapping of settings")
    values = with_variants(values)
    try:
        config = TypeAdapter(Config).validate_python(values)
        errors = [*_booleans_as_numbers(values, asdict(config))]
    except ValidationError as error:
        errors = error.errors()
    if errors:
        raise CLDiffError("\n  ".join([f"{origin} has bad settings:", *_faults(errors, values)]))
    return config


def _booleans_as_numbers(given: Any, parsed: Any, place: Place = ()) -> Iterator[ErrorDetails]:
    """Pydantic takes `true` for 1, and its strict mode would also refuse `steps: 1e6`."""
    if isinstance(given, bool) and not isinstance(parsed, bool):
        yield {"type": "number_type", "loc": place, "msg": "must be a number", "input": given}
    elif isinstance(given, dict | list):
        for key, value in given.items() if isinstance(given, dict) else enumerate(given):
            yield from _booleans_as_numbers(value, parsed[key], (*place, key))


def _faults(errors: list[ErrorDetails], values: dict[str, Any]) -> Iterator[str]:
    """One line a fault. Every variant inherits a fault of `train`, which is named there alone."""
    of_train = {(error["loc"][1:], error["type"]) for error in errors if error["loc"][:1] == ("train",)}
    for error in errors:
        place, kind = error["loc"], error["type"]
        if place[:1] == ("variants",) and (place[2:], kind) in of_train:
            continue
        if kind == "unexpected_keyword_argument":
            near = difflib.get_close_matches(str(place[-1]), _settings_at(place[:-1]), 1)
            text = "no such setting" + (f"; did you mean {near[0]}?" if near else "")
        elif kind == "missing":
            text = "missing"
        elif kind in ("union_tag_invalid", "union_tag_not_found"):
            place, text = (*place, "kind"), f"must be one of {', '.join(KINDS)}"
        elif kind == "dataclass_type":
            text = f"must be a mapping of settings (got {error['input']!r})"
        else:
            text = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
            text += "" if isinstance(error["input"], dict) else f" (got {error['input']!r})"
        yield f"{_key(place, values)}: {text}" if place else text


def _settings_at(place: Place) -> list[str]:
    kind: Any = Config
    for part in map(str, place):
        if is_dataclass(kind):
            kind = get_type_hints(kind)[part]
        else:
            kind = get_args(kind)[1] if get_origin(kind) is dict else KINDS.get(part)
    return [*get_type_hints(kind)] if is_dataclass(kind) else []


def _value_at(values: Any, place: Place) -> dict[str, Any]:
    for part in place:
        values = values.get(part) if isinstance(values, dict) else None
    return values if isinstance(values, dict) else {}


def _key(place: Place, values: dict[str, Any]) -> str:
    """The dotted key as the user wrote it, without the labels that pydantic adds for keys and unions."""
    parts: list[int | str] = []
    for part in place:
        if part != "[key]" and part != _value_at(values, tuple(parts)).get("kind"):
            parts.append(part)
    return ".".join(map(str, parts))
