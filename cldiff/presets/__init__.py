"""Named starting points for params.yaml. Each file here holds only its differences from the demo's settings."""

import io
import itertools
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from cldiff.errors import CLDiffError
from cldiff.template import original

FOLDER = Path(__file__).parent
REPLACED_WHOLE = ("sources", "variants", "checkpoints")


def names() -> list[str]:
    return ["demo", *sorted(path.stem for path in FOLDER.glob("*.yaml"))]


def render(name: str, changes: dict[str, Any] | None = None) -> str:
    """The text of params.yaml for a preset, with further `changes` laid over it in the same way."""
    yaml = YAML()
    yaml.width = 120
    yaml.representer.add_representer(type(None), lambda own, _: own.represent_scalar("tag:yaml.org,2002:null", "null"))
    params = _values(name, yaml)
    _overlay(params, changes or {}, REPLACED_WHOLE)
    text = io.StringIO()
    if name != "demo":
        lines = (FOLDER / f"{name}.yaml").read_text(encoding="utf-8").splitlines(keepends=True)
        text.writelines(itertools.takewhile(lambda line: line.startswith("#"), lines))
    yaml.dump(params, text)
    return text.getvalue()


def _values(name: str, yaml: YAML) -> Any:
    if name not in names():
        raise CLDiffError(f"there is no preset {name!r}; choose from {', '.join(names())}")
    if name == "demo":
        return yaml.load(original("params.yaml"))
    changes = yaml.load(FOLDER / f"{name}.yaml")
    params = _values(changes.pop("extends", "demo"), yaml)
    _overlay(params, changes, REPLACED_WHOLE)
    return params


def _overlay(params: MutableMapping[str, Any], changes: dict[str, Any], whole: tuple[str, ...] = ()) -> None:
    """In place, which keeps the comments and the layout."""
    for key, value in changes.items():
        if key not in whole and isinstance(value, dict) and isinstance(params.get(key), dict):
            _overlay(params[key], value)
        else:
            params[key] = value
