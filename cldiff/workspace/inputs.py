"""data/inputs, through which DVC watches files that only the settings name.

dvc.yaml cannot say "this folder, if the source has one". So each such dependency is a fixed path here, which is a link
to the user's file or folder, or a short text where there is none.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML

from cldiff import layout
from cldiff.collect.settings import local_inputs
from cldiff.config import SHIPPED, Config
from cldiff.errors import CLDiffError

SHIPPED_WEIGHTS = "cldiff/weights/x{scale}.safetensors"


def _watched(config: Config) -> dict[str, Path | None]:
    """By the name of the setting, which is also the name of the link."""
    watched = {"evaluate.vgg_weights": config.evaluate.vgg_weights}
    for name, source in config.sources.items():
        watched[f"sources.{name}.path"], watched[f"sources.{name}.table"] = local_inputs(source)
    for scale in config.scales:
        for name, recipe in config.variants.items():
            watched[f"variants.{name}.start_from.x{scale}"] = _weights(recipe.start_from, scale)
        for name in config.baselines:
            watched[f"baselines.{name}.x{scale}"] = _weights(name if name == SHIPPED else None, scale)
    return watched


def _weights(setting: str | None, scale: int) -> Path | None:
    if setting is None:
        return None
    return Path((SHIPPED_WEIGHTS if setting == SHIPPED else setting).replace("{scale}", str(scale)))


def check(config: Config) -> None:
    for key, path in _watched(config).items():
        if path and not path.exists():
            raise CLDiffError(f"{key}: {path} does not exist (a relative path starts at the workspace)")
        if path and layout.INPUTS.resolve().is_relative_to(path.resolve()):
            raise CLDiffError(f"{key}: {path} contains this workspace's own data; keep the images in another folder")


def link(config: Config, workspace: Path = Path()) -> None:
    folder = workspace / layout.INPUTS
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        old.unlink()
    for key, path in _watched(config).items():
        if path:
            (folder / key).symlink_to(Path("../..", path))
        else:
            (folder / key).write_text("none\n")
    ignored = [".dvcignore", ".DS_Store", "Thumbs.db", *_unreadable(folder)]
    (folder / ".dvcignore").write_text("\n".join(ignored) + "\n", encoding="utf-8")
    for name in config.variants:  # DVC takes no notice of the order of a mapping
        (folder / f"variants.{name}.featured").write_text(f"{name == config.featured}\n")


def _unreadable(folder: Path) -> Iterator[str]:
    """Patterns for what the crawl would skip and list, but DVC would fail or hang on: a broken link, say, or a pipe."""
    for top in sorted(folder.iterdir()):
        for parent, _, names in os.walk(top):
            for path in (Path(parent, name) for name in sorted(names)):
                if not (path.is_file() and os.access(path, os.R_OK)):
                    yield "/" + re.sub(r"[^\w./-]", "?", str(path.relative_to(folder)))


def drop_unused(config: Config) -> None:
    """Remove the outputs of stages that the settings no longer have. DVC's cache keeps them.

    Three stages depend on a whole parent folder, which must hold the same here as in a fresh clone.
    """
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
