"""The workspace's Git repository."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cldiff import layout
from cldiff.errors import CLDiffError


def require() -> None:
    if not shutil.which("git"):
        raise CLDiffError("a workspace needs Git, which is not on PATH")


def run(folder: Path, *arguments: str) -> str:
    require()
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    if done.returncode:
        raise CLDiffError(f"git {arguments[0]} failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).strip()


def identify(folder: Path) -> None:
    """`dvc exp run` commits, and so needs an author."""
    for key, value in (("user.name", "CLDiff"), ("user.email", "cldiff@localhost")):
        if not run(folder, "config", "--default=", key):
            run(folder, "config", key, value)


def commit(folder: Path, message: str, paths: Iterable[str]) -> None:
    """Commit these paths alone, whatever else the user has staged."""
    run(folder, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--only", "-m", message, "--", *paths)


def ignore(paths: Iterable[Path]) -> None:
    """Hide from Git those that lie in the workspace, since `dvc exp apply` stashes every file that is not ignored.

    The rules go into .git/info/exclude, which no checkout of an older commit takes back.
    """
    root, rules = layout.root(), []
    for path in paths:
        place = Path(os.path.normpath(root / path))
        # Git sees the first link on the way, and nothing behind it.
        for step in (*reversed(place.parents), place):
            if (real := step.parent.resolve() / step.name).parent.is_relative_to(root) and (
                step == place or step.is_symlink()
            ):
                rules.append("/" + re.sub(r"([\\*?\[ ])", r"\\\1", real.relative_to(root).as_posix()))
                break
    if rules and (root / ".git").exists():
        exclude = root / run(root, "rev-parse", "--git-path", "info/exclude")
        lines = []
        with suppress(FileNotFoundError):
            lines = exclude.read_bytes().splitlines()
        if new := [rule for rule in map(os.fsencode, rules) if rule not in lines]:
            exclude.parent.mkdir(exist_ok=True)
            exclude.write_bytes(b"\n".join([*lines, *new, b""]))
