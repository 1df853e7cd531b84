"""Bringing a workspace up to the installed package, and mending what the links of format 1 led to."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cldiff import layout
from cldiff.files import sha256
from cldiff.workspace import create, git, template

SCANS = f"{layout.INPUTS}/sources.*.path/*"
"""Where Git found the scans, by way of a link."""


def is_checkout(folder: Path) -> bool:
    """Whether this is a clone of the project, whose pipeline and code are its own."""
    return all((folder / name).is_file() for name in ("pyproject.toml", "dvc.yaml", "cldiff/stages/__main__.py"))


def upgrade(folder: Path) -> Iterator[str]:
    """Settings and data stay as they are. Yields what the user should be told."""
    versioned = (folder / ".git").exists()
    if is_checkout(folder):
        yield from _remove_links(folder, _linked_inputs(folder), versioned)
    else:
        old, new = template.stamped(folder), template.pipeline_files()
        yield from _remove_links(folder, [folder / "cldiff", *_linked_inputs(folder)], versioned)
        yield from _renew(folder, old, new)
        if versioned:
            git.identify(folder)
            if git.run(folder, "ls-tree", "HEAD", "cldiff"):
                _commit(folder, [template.STAMP, *old, *new])
                yield "The upgrade is committed, since DVC starts each experiment from the last commit."
    if versioned:
        yield from _leaks(folder)


def _linked_inputs(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / layout.INPUTS).glob("*") if path.is_symlink() or path.is_dir())


def _remove_links(folder: Path, paths: list[Path], versioned: bool) -> Iterator[str]:
    """`dvc exp apply` replaced a link with a copy of what it led to, which is kept in case the user added to it."""
    for path in filter(os.path.lexists, paths):
        if versioned:
            name = f":(literal){path.relative_to(folder)}"
            git.run(folder, "rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch", "--", name)
        if path.is_symlink():
            path.unlink()
        else:
            (folder / ".cldiff").mkdir(exist_ok=True)
            aside = path.rename(Path(tempfile.mkdtemp(prefix="copy-", dir=folder / ".cldiff"), path.name))
            yield f"{path} was a copy in place of a link. It is moved to {aside}, which you may delete."


def _renew(folder: Path, old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    for name in sorted({*old, *new}):
        path = folder / name
        if old.get(name) == new.get(name) and path.exists():
            continue
        if path.exists() and (digest := sha256(path)) not in (old.get(name), new.get(name)):
            yield f"Your edited copy of {name} is kept as {path.replace(f'{path}.{digest[:8]}.old')}"
        path.unlink(missing_ok=True)
        if name in new:
            create.copy(name, folder)
    template.stamp(folder)


def _commit(folder: Path, names: list[str]) -> None:
    git.run(folder, "add", "--force", "--", *(name for name in names if (folder / name).exists()))
    places = [*names, "cldiff", str(layout.INPUTS)]
    differing = ("diff", "--name-only", "--no-renames", "-z", "HEAD", "--")
    git.commit(folder, "Upgrade the workspace", [place for place in places if git.run(folder, *differing, place)])


def _leaks(folder: Path) -> Iterator[str]:
    """The commands that drop the scans which experiments took into Git."""
    refs = git.run(folder, "for-each-ref", "--format=%(refname)").splitlines()
    held = [ref for ref in refs if git.run(folder, "rev-list", "--max-count=1", "--full-history", ref, "--", SCANS)]
    if not held:
        return
    experiments = [ref for ref in held if ref.startswith("refs/exps/")]
    yield "WARNING: Git holds copies of your scans, which an older cldiff let DVC commit. Pushing would publish them."
    if others := [ref for ref in held if ref not in experiments]:
        yield f"They are in the history of {', '.join(others)}. Commit your changes, then with git-filter-repo run:"
        yield f"  git filter-repo --force --invert-paths --path-glob {shlex.quote(SCANS)}"
    if experiments:
        yield "To drop the experiments that hold them (MLflow keeps their scores and models), run in the workspace:"
        yield from (f"  git update-ref -d {shlex.quote(ref)}" for ref in experiments)
        yield "  git reflog expire --expire-unreachable=now HEAD"
        yield "  git gc --prune=now"
        yield "If you pushed any of them, also run `dvc exp remove --git-remote REMOTE NAME`."
