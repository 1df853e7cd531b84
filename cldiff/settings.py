"""The base of every section of params.yaml.

Sections are plain dataclasses, so that a training host needs no pydantic. `cldiff.config` validates them.
"""

from collections.abc import Mapping
from dataclasses import field, is_dataclass
from typing import Any, ClassVar, get_type_hints


class Section:
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False}


def within(**limits: Any) -> Any:
    """A field with pydantic's limits (`ge`, `lt`, `multiple_of`, `min_length`, ...) and maybe a `default`."""
    default = {"default": limits.pop("default")} if "default" in limits else {}
    return field(metadata=limits, **default)


def merged(base: Any, changes: Any) -> Any:
    """`changes` laid over `base`. Mappings merge key by key; anything else is replaced."""
    if not isinstance(base, Mapping) or not isinstance(changes, Mapping):
        return changes
    return {**base, **{key: merged(base.get(key), value) for key, value in changes.items()}}


def with_variants(params: dict[str, Any]) -> dict[str, Any]:
    """params.yaml with each variant laid over `train`."""
    if not isinstance(variants := params.get("variants"), dict):
        return params
    recipes = {name: merged(params.get("train"), {} if own is None else own) for name, own in variants.items()}
    return params | {"variants": recipes}


def from_plain(kind: Any, value: Any) -> Any:
    """A section from mappings and lists whose limits were checked before."""
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{key: from_plain(hints.get(key), item) for key, item in value.items()})
    if kind is float:
        return float(value)  # PyYAML reads 3e-6 as text
    return tuple(value) if isinstance(value, list) else value
