"""Making a workspace."""

import os
import shutil
from pathlib import Path

from cldiff import layout, presets
from cldiff.errors import CLDiffError
from cldiff.template import FOLDER, original
from cldiff.workspace import git, template

COPIED_ONCE = (".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore", "prefect.toml")


def create(folder: Path, preset: str) -> None:
    """Make `folder` a Git and DVC repository, with a first commit so that `dvc exp run` works at once."""
    params = presets.render(preset)
    git.require()
    names = [*COPIED_ONCE, *template.pipeline_files(), layout.PARAMS.name, template.STAMP, "README.md"]
    tops = sorted({Path(name).parts[0] for name in [*names, "cldiff", "data", ".git"]})
    if taken := [name for name in tops if os.path.lexists(folder / name)]:
        raise CLDiffError(f"{folder} is not a workspace, yet already has {', '.join(taken)}; choose another folder")

    for name in [*COPIED_ONCE, *template.pipeline_files()]:
        copy(name, folder)
    shutil.copyfile(FOLDER / "workspace.md", folder / "README.md")
    (folder / layout.PARAMS).write_text(params, encoding="utf-8")
    template.stamp(folder)

    git.run(folder, "init", "--quiet", "--initial-branch=main")
    git.run(folder, "add", "--force", "--", *names)
    git.identify(folder)
    git.commit(folder, f"Start from the {preset} preset", names)


def copy(name: str, folder: Path) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(original(name), folder / name)
