"""The code that dvc.yaml says each stage follows from, against the code that the stage imports."""

import ast
from functools import cache
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.ops.workspaces import ROOT

PACKAGE = ROOT / "cldiff"
PLUMBING = "errors.py files.py layout.py locks.py progress.py config.py stages/__init__.py registry tracking"
"""These change no stage's result."""
STAGES = {name: own.get("do", own) for name, own in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()}
CODE = {name: own["meta"]["code"] for name, own in STAGES.items() if "code" in own["meta"]}


def within(file, parts):
    return any(Path(file).is_relative_to(part) for part in parts)


@cache
def imports(file):
    found = set()
    for node in ast.walk(ast.parse((PACKAGE / file).read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "cldiff":
            module = Path(*node.module.split(".")[1:])
            for alias in node.names:
                places = [module / alias.name, module]
                files = [own for place in places for own in (f"{place}.py", place / "__init__.py")]
                found.add(Path(next(own for own in files if (PACKAGE / own).is_file())))
    return found


def reached(start):
    found, waiting = set(), [Path(start)]
    while waiting:
        if (file := waiting.pop()) not in found and not within(file, PLUMBING.split()):
            found.add(file)
            waiting += imports(file)
    return found


@pytest.mark.parametrize("name", sorted(CODE.keys() - {"publish"}))
def test_a_stage_names_exactly_the_code_that_it_imports(name):
    files = reached(CODE[name][0])
    missing = sorted(str(file) for file in files if not within(file, CODE[name]))
    unused = [part for part in CODE[name] if not any(within(file, [part]) for file in files)]
    assert (missing, unused) == ([], [])


def test_a_stage_depends_on_its_code_and_on_nothing_that_git_must_not_hold():
    assert STAGES.keys() - CODE.keys() == {"check", "summary"}
    for name, parts in CODE.items():
        assert f"data/inputs/code.{name}" in STAGES[name]["deps"]
        assert all((PACKAGE / part).exists() for part in parts)
    assert all(dep.startswith("data/") for stage in STAGES.values() for dep in stage.get("deps", []))


@pytest.mark.parametrize("part", ["images/writing.py", "progress.py", "view", "upscale", "evaluation", "cli.py"])
def test_what_cannot_change_a_model_does_not_retrain_it(part):
    assert not within(part, CODE["train"])
