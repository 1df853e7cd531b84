"""Writing the review page's changes into the two lists of params.yaml. The rest of the file stays as it is."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, StrictBool, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import SequenceNode

from cldiff.dataset.select.choices import LISTS
from cldiff.errors import CLDiffError
from cldiff.files import atomic


class Changes(BaseModel):
    """For each list, the entries to add (true) and to remove (false)."""

    format: Literal[1]
    include: dict[str, StrictBool]
    exclude: dict[str, StrictBool]


def save(sent: bytes, params: Path) -> dict[str, list[str]]:
    """Apply the changes, given as JSON, and return both lists."""
    try:
        changes = Changes.model_validate_json(sent)
    except ValidationError:
        raise CLDiffError("these are not choices saved by this version's review page") from None
    text = before = params.read_text("utf-8")
    try:
        values = _yaml().load(text)
    except YAMLError as error:
        raise CLDiffError(f"{params} is not valid YAML: {error}") from None
    lists = {}
    for name in LISTS:
        try:
            entries, asked = [*values["dedupe"][name]], getattr(changes, name)
        except (KeyError, TypeError):
            raise CLDiffError(f"{params} has no list dedupe.{name}") from None
        lists[name] = [entry for entry in entries if asked.get(entry, True)]
        lists[name] += [entry for entry, listed in asked.items() if listed and entry not in entries]
        if lists[name] != entries:
            text = _with_list(text, name, lists[name])
    if text == before:
        return lists
    with suppress(YAMLError):
        if _yaml().load(text) == values | {"dedupe": values["dedupe"] | lists}:
            with atomic(params.resolve()) as partial:
                partial.write_text(text, "utf-8")
            return lists
    raise CLDiffError(f"{params}: dedupe.include and dedupe.exclude must be plain lists, without anchors")


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


def _with_list(text: str, name: str, entries: list[str]) -> str:
    """Edit the text itself, since ruamel.yaml's round trip loses or misplaces the comments round a changed list."""
    node = _yaml().compose(text)
    for step in ("dedupe", name):
        if not (found := [pair for pair in node.value if pair[0].value == step]):
            return text
        key, node = found[0]
    if not isinstance(node, SequenceNode):
        return text
    if node.flow_style:
        margin = "\n" + " " * key.start_mark.column
        items = "".join(f"{margin}  {_quoted(entry)}," for entry in entries)
        return f"{text[: node.start_mark.index]}[{items}{margin if items else ''}]{text[node.end_mark.index :]}"
    lines, margin = text.split("\n"), " " * node.start_mark.column
    old = {item.value for item in node.value}
    added = [f"{margin}- {_quoted(entry)}" for entry in entries if entry not in old]
    end = node.value[-1].end_mark.line + 1
    lines[end:end] = added if entries else [f"{margin}  []"]
    for item in reversed(node.value):
        if item.value not in entries:
            del lines[item.start_mark.line : item.end_mark.line + 1]
    return "\n".join(lines)


def _quoted(entry: str) -> str:
    return json.dumps(entry, ensure_ascii=False)
