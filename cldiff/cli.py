"""The `cldiff` command. Each module of `cldiff.commands` holds one subcommand, a function of its own name."""

import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from cldiff import commands
from cldiff.errors import CLDiffError

app = typer.Typer(
    help="Super-resolution for traditional Chinese landscape paintings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cldiff {version('cldiff')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (CLDiffError, OSError) as error:
        sys.exit(f"cldiff: {error}")
