"""`cldiff sources`."""

from typing import TYPE_CHECKING, Annotated

import typer

from cldiff.errors import CLDiffError

if TYPE_CHECKING:
    from cldiff.collect.probe import Probe


def sources(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Only these sources.")] = None,
    seconds: Annotated[int, typer.Option(min=1, max=86400, metavar="N", help="The time that they have.")] = 60,
) -> None:
    """Ask each source in params.yaml for one work and one image, and say what came or why not. Nothing is stored."""
    from cldiff import layout
    from cldiff.collect.probe import probe_all
    from cldiff.config import load

    config = load()
    if unknown := [name for name in names or [] if name not in config.sources]:
        raise CLDiffError(f"params.yaml has no source {unknown[0]}; it has: {', '.join(config.sources)}")
    chosen, failed = {name: config.sources[name] for name in names or config.sources}, []
    for name, found in probe_all(chosen, config.collect, layout.scratch("collect"), seconds):
        _show(name, found)
        failed += [name] if found.problem else []
    if failed:
        raise CLDiffError(f"{len(failed)} of {len(chosen)} sources failed: {', '.join(failed)}")


def _show(name: str, found: "Probe") -> None:
    facts = [("reason", found.problem), *(("note", note) for note in found.notes)]
    if record := found.record:
        facts += [(field, getattr(record, field)) for field in ("title", "artist", "date", "rights", "credit")]
        facts += [("page", record.page_url), ("address", "" if record.via == "drawing" else record.location)]
    typer.echo(f"{name}: {'FAILED' if found.problem else 'ok'}")
    for label, text in [*facts, ("image", found.image)]:
        if text:  # A service's text must not steer the terminal.
            typer.echo(f"  {label:8}{''.join(one if one.isprintable() else ' ' for one in text)}")
