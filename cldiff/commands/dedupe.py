"""`cldiff dedupe`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def dedupe(
    folder: Annotated[Path, typer.Argument(help="A folder of images. Its subfolders are searched too.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of lists of paths.")] = False,
) -> None:
    """Show the groups of duplicates in a folder, each with its best copy first. No file is changed."""
    from cldiff.dataset.select.folder import duplicates_in

    groups, problems = duplicates_in(folder)
    for path, reason in sorted(problems.items()):
        typer.echo(f"Skipped {typer.format_filename(path)}: {reason}", err=True)
    if as_json:
        typer.echo(json.dumps([[str(path) for path in group] for group in groups], indent=1))
        return
    for best, *others in groups:
        typer.echo(f"best  {typer.format_filename(best)}")
        typer.echo("".join(f"copy  {typer.format_filename(path)}\n" for path in others))
    typer.echo(f"Groups of duplicates: {len(groups)}. Spare copies: {sum(len(group) - 1 for group in groups)}.")
