"""`cldiff init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from cldiff.errors import CLDiffError


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or a workspace to bring up to date.")],
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="The first settings: demo (the default), museums, paper, ...")
    ] = None,
) -> None:
    """Make a workspace in which to collect paintings, train and evaluate, or upgrade one."""
    from cldiff.workspace import create, template, upgrade

    if not (folder / template.STAMP).exists() and not upgrade.is_checkout(folder):
        create.create(folder, preset or "demo")
        typer.echo(f"Made a workspace. Its settings are in params.yaml. To build it:\n  cd {shlex.quote(str(folder))}")
        typer.echo("  dvc repro")
    elif preset:
        raise CLDiffError(f"{folder} is already a workspace; edit its params.yaml, or choose a new folder")
    else:
        for line in upgrade.upgrade(folder):
            typer.echo(line)
        typer.echo("The workspace is up to date, with its settings and data unchanged. `dvc repro` builds it.")
