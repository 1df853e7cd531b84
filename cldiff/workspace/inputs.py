"""data/inputs: small texts that stand for what DVC must watch, but must not take into Git.

DVC commits a stage's dependencies to every experiment, and follows links to do so. So no stage depends on the package,
on scans or on weights themselves. It depends on a file here that holds their hashes, which `check` renews in every run.
"""

from __future__ import annotations

import shutil
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from cldiff import layout
from cldiff.collect.records import incomplete
from cldiff.collect.settings import local_inputs
from cldiff.errors import CLDiffError
from cldiff.files import atomic, read_json, sha256, write_json
from cldiff.workspace import template
from cldiff.workspace.hashes import contents, digest

if TYPE_CHECKING:
    from cldiff.config import Config

GRAPH = Path("dvc.yaml")
CHECKED = Path(".cldiff/checked.json")
RETRIED = {"crawl": layout.RECORDS, "fetch": layout.ORIGINALS}


@dataclass(frozen=True)
class Plan:
    """What data/inputs holds for these settings and this code."""

    key: str
    texts: dict[str, str]
    """By the name of the file in data/inputs."""
    paths: dict[str, dict[str, str]]
    """Likewise: the settings, each with its path, whose files' hashes follow any text."""
    sources: list[str]

    def scans(self) -> list[Path]:
        return [Path(path) for source in self.sources for path in self.paths[f"sources.{source}"].values()]

    def remember(self) -> None:
        """Say that these settings passed every check."""
        write_json(CHECKED, asdict(self))

    @staticmethod
    def forget() -> None:
        CHECKED.unlink(missing_ok=True)

    @classmethod
    def remembered(cls) -> Plan | None:
        with suppress(OSError, ValueError):
            if (fields := read_json(CHECKED)).get("key") == _key():
                return cls(**fields)
        return None


@cache
def _package() -> dict[str, str]:
    return contents(layout.PACKAGE)


@cache
def _key() -> str:
    stated = [sha256(path) for path in (layout.PARAMS, GRAPH, Path(template.STAMP)) if path.exists()]
    return digest([str(Path.cwd()), sys.prefix, str(layout.PACKAGE), _package(), stated])


def plan(config: Config) -> Plan:
    from cldiff.methods import SHIPPED

    named: dict[str, dict[str, Path | None]] = {"evaluate": {"evaluate.vgg_weights": config.evaluate.vgg_weights}}
    for name, source in config.sources.items():
        path, table = local_inputs(source)
        named[f"sources.{name}"] = {f"sources.{name}.path": path, f"sources.{name}.table": table}
    for name, path in config.checkpoints.items():
        named[f"checkpoints.{name}"] = {f"checkpoints.{name}": path}
    for scale in config.scales:
        for name, recipe in config.variants.items():
            named[f"variants.{name}-x{scale}"] = {f"variants.{name}.start_from": recipe.start_file(scale)}
        for name in config.baselines:
            named[f"baselines.{name}-x{scale}"] = {"baselines": layout.shipped(scale) if name == SHIPPED else None}
    paths = {name: {setting: str(path) for setting, path in own.items() if path} for name, own in named.items()}
    # DVC takes no notice of the order of a mapping.
    featured = {f"featured.{name}": f"{name == config.featured}\n" for name in config.variants}
    texts = _code() | featured | {"evaluate": f"uses shipped weights: {config.uses_shipped}\n"}
    return Plan(_key(), texts, paths, [*config.sources])


def _code() -> dict[str, str]:
    """For each stage, the hashes of the folders and files of the package that its `meta.code` names."""
    from ruamel.yaml import YAML

    texts = {}
    for stage, fields in YAML(typ="safe").load(GRAPH)["stages"].items():
        lines = []
        for part in fields.get("do", fields).get("meta", {}).get("code", []):
            files = {name: own for name, own in _package().items() if f"{name}/".startswith(f"{part}/")}
            if not files:
                raise CLDiffError(f"{GRAPH}: the stage {stage} names the code {part}, which cldiff does not have")
            lines.append(f"{part}: {digest({name: files[name] for name in files if '__main__' not in name})}\n")
        if lines:
            texts[f"code.{stage}"] = "".join(lines)
    return texts


def check(plan: Plan) -> None:
    for name, paths in plan.paths.items():
        for setting, path in paths.items():
            if not (layout.root() / path).exists():
                advice = "If it has moved, give its new place in params.yaml; a relative path starts at the workspace."
                if name.startswith("sources.") and (layout.ORIGINALS / name.removeprefix("sources.")).exists():
                    advice += " To go on with the images already fetched, run `dvc repro --downstream dedupe`."
                raise CLDiffError(f"{setting}: {path} does not exist. {advice}")
            if (layout.root() / layout.INPUTS).is_relative_to((layout.root() / path).resolve()):
                raise CLDiffError(f"{setting}: {path} contains this workspace's own data; keep it in another folder")


def _outdated(plan: Plan, sources: bool) -> dict[str, str]:
    """The right text of each file that holds another."""
    texts = dict(plan.texts)
    for name, paths in plan.paths.items():
        scans = name.startswith("sources.")  # a source passes over links to folders
        if sources or not scans:
            found = {setting: contents(layout.root() / path, follow_links=not scans) for setting, path in paths.items()}
            lines = (f"{setting}: {digest(files)}\n" for setting, files in found.items())
            texts[name] = texts.get(name, "") + "".join(lines) or "none\n"
    return {name: text for name, text in texts.items() if _read(name) != text}


def is_recorded(plan: Plan) -> bool:
    return not _outdated(plan, sources=True)


def record(plan: Plan, *, sources: bool = True) -> None:
    """Bring data/inputs up to date. Without `sources` this needs no scans, and removes nothing."""
    for name, text in _outdated(plan, sources).items():
        _write(name, text)
    if sources:
        wanted = {*plan.texts, *plan.paths, *(f"retries.{stage}.{name}" for stage in RETRIED for name in plan.sources)}
        for path in layout.INPUTS.iterdir():
            if path.is_dir() and not path.is_symlink():
                raise CLDiffError(f"{path} was left by an experiment of an older cldiff; run `cldiff init .` here")
            if path.name not in wanted:
                path.unlink()


def count_retries(plan: Plan) -> None:
    """A stage that left its source incomplete has succeeded in DVC's eyes, so a dependency must change to rerun it."""
    for stage, folder in RETRIED.items():
        failed = incomplete(folder / source for source in plan.sources)
        for source in plan.sources:
            name = f"retries.{stage}.{source}"
            if not (count := _read(name).strip()).isdecimal():
                _write(name, "0\n")
            elif source in failed:
                _write(name, f"{int(count) + 1}\n")


def _read(name: str) -> str:
    path = layout.INPUTS / name
    return path.read_text(errors="replace") if path.is_file() else ""


def _write(name: str, text: str) -> None:
    with atomic(layout.INPUTS / name) as partial:
        partial.write_text(text)


def drop_unused(config: Config) -> None:
    """Remove the outputs of stages that the settings no longer have. DVC's cache keeps them.

    Three stages depend on a whole parent folder, which must hold the same here as in a fresh clone.
    """
    from ruamel.yaml import YAML

    used = {
        *(layout.ORIGINALS / name for name in config.sources),
        *(layout.pairs(scale) for scale in config.scales),
        *(layout.SCORES / name for name in config.methods),
    }
    unused = {path for parent in (layout.ORIGINALS, layout.PAIRS, layout.SCORES) for path in parent.glob("*/")} - used
    if unused and (lock := Path("dvc.lock")).exists():
        stages = YAML(typ="safe").load(lock)["stages"].values()
        for path in unused & {Path(out["path"]) for stage in stages for out in stage.get("outs", [])}:
            shutil.rmtree(path)
