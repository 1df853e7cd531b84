"""`cldiff review`."""

import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from cldiff import layout
from cldiff.errors import CLDiffError


def review(
    choices: Annotated[
        Path | None, typer.Argument(help="Save the choices in this file, downloaded from the page, and stop.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Show what the dedupe stage kept, merged and dropped, and save your choices in params.yaml."""
    from cldiff.config import load
    from cldiff.dataset.select.review.page import PAGE
    from cldiff.dataset.select.review.saving import save
    from cldiff.dataset.select.review.server import ReviewServer

    load()
    if choices:
        lists = save(choices.read_bytes(), layout.PARAMS)
        counts = " and ".join(f"{len(entries)} in dedupe.{name}" for name, entries in lists.items())
        typer.echo(f"Saved. Entries in {layout.PARAMS}: {counts}. Run `dvc repro` to apply them.")
        return
    if not (layout.WORKS / PAGE).exists():
        raise CLDiffError("there is nothing to review yet; run `dvc repro dedupe` first")
    with ReviewServer(layout.WORKS, layout.PARAMS, port) as server, suppress(KeyboardInterrupt):
        typer.echo(
            f"Review at {server.url}\nChoices are saved in {layout.PARAMS}. Stop with Ctrl-C, and run `dvc repro`."
        )
        if browser:
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
