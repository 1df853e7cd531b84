"""Making a workspace, and bringing one up to the installed package."""

import os
import shutil
import subprocess
from pathlib import Path

from cldiff import config, layout, presets
from cldiff.errors import CLDiffError
from cldiff.files import sha256
from cldiff.workspace import inputs, template
from cldiff.workspace.template import PACKAGE

COPIED_ONCE = (".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore", "prefect.toml")


def create(folder: Path, preset: str) -> None:
    """Make `folder` a Git and DVC repository, with a first commit so that `dvc exp run` works at once."""
    params = presets.render(preset)
    if not shutil.which("git"):
        raise CLDiffError("a workspace needs Git, which is not on PATH")
    names = [*COPIED_ONCE, *template.pipeline_files(), config.PARAMS.name, template.STAMP, "cldiff", "README.md"]
    tops = sorted({Path(name).parts[0] for name in [*names, "data", ".git"]})
    if taken := [name for name in tops if os.path.lexists(folder / name)]:
        raise CLDiffError(f"{folder} is not a workspace, yet already has {', '.join(taken)}; choose another folder")

    for name in [*COPIED_ONCE, *template.pipeline_files()]:
        _copy(name, folder)
    shutil.copyfile(PACKAGE / "template/workspace.md", folder / "README.md")
    (folder / config.PARAMS).write_text(params, encoding="utf-8")
    _link_package(folder)
    inputs.link(config.load(folder / config.PARAMS), folder)
    template.stamp(folder)

    _git(folder, "init", "--quiet", "--initial-branch=main")
    _git(folder, "add", "--force", "--", *names, str(layout.INPUTS))
    for key, value in (("user.name", "CLDiff"), ("user.email", "cldiff@localhost")):
        if not _git(folder, "config", "--default=", key):  # `dvc exp run` commits, and needs an identity too
            _git(folder, "config", key, value)
    _git(folder, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "-m", f"Start from the {preset} preset")


def update(folder: Path) -> list[Path]:
    """Link `folder` to this installation and renew its pipeline. Gives the backups of any edited files."""
    old, new = template.stamped(folder), template.pipeline_files()
    _link_package(folder)
    backups = []
    for name in sorted({*old, *new}):
        path = folder / name
        if old.get(name) == new.get(name) and path.exists():
            continue
        if path.exists() and (digest := sha256(path)) not in (old.get(name), new.get(name)):
            backups.append(path.replace(path.with_name(f"{path.name}.{digest[:8]}.old")))
        path.unlink(missing_ok=True)
        if name in new:
            _copy(name, folder)
    template.stamp(folder)
    return backups


def _link_package(folder: Path) -> None:
    """DVC hashes the installed code through this link, so an upgrade reruns exactly the stages whose files changed."""
    link = folder / "cldiff"
    if link.is_symlink():
        link.unlink()
    link.symlink_to(PACKAGE, target_is_directory=True)


def _copy(name: str, folder: Path) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(template.original(name), folder / name)


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise CLDiffError(f"git {arguments[0]} failed in {folder}: {done.stderr.strip()}")
    return done.stdout.strip()
