"""`cldiff upscale`."""

import sys
import time
from collections import Counter
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from cldiff.upscale.batch import UpscaleBatch


def upscale(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Image files and folders.", readable=False)],
    out: Annotated[Path, Option("--out", "-o", metavar="OUT", help="A folder, or a .png, .tif, .webp or .jpg file.")],
    scale: Annotated[
        float | None,
        Option(metavar="S", help="From 1 to 16; 1 cleans a scan at its own size. Default: 4, or the model file's own."),
    ] = None,
    width: Annotated[
        str | None, Option(metavar="L", help="In place of --scale: 3000, 3000px or, with --dpi, 420mm, 59.4cm, 20in.")
    ] = None,
    height: Annotated[str | None, Option(metavar="L", help="As --width.")] = None,
    dpi: Annotated[
        float | None,
        Option(metavar="N", help="The resolution to state. Default: keeps the printed size."),
    ] = None,
    region: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="Only this part, in pixels of the upright input.")
    ] = None,
    texture: Annotated[
        float | None,
        Option(metavar="0..1", help="How much texture is invented; 0 is none. Default: the model's own."),
    ] = None,
    model: Annotated[
        str | None, Option(metavar="M", help="A weights file, an MLflow URI, a checkpoint, or bicubic, asds or ncsr.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Chooses the texture.")] = 0,
    format: Annotated[
        Literal["png", "tiff", "pyramid", "webp", "jpeg", "iiif"] | None,
        Option(case_sensitive=False, help="Default: OUT's extension; in a folder, TIFF for a TIFF and otherwise PNG."),
    ] = None,
    quality: Annotated[
        int | None, Option(min=1, max=100, metavar="Q", help="Of JPEG and IIIF. Makes WebP and pyramids lossy.")
    ] = None,
    iiif_url: Annotated[
        str | None, Option(metavar="URL", help="Where OUT will be published, for IIIF's manifest and info.json.")
    ] = None,
    compare: Annotated[bool, Option("--compare", help="Write a before-and-after page beside each result.")] = False,
    uncertainty: Annotated[
        bool, Option("--uncertainty", help="Write a map beside each result, bright where it is a guess.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that are in the way, but no input.")] = False,
    tile: Annotated[int | None, Option(metavar="PX", help="Smaller tiles take less memory and more time.")] = None,
    device: Annotated[str | None, Option(metavar="D", help="cpu, cuda, cuda:N or mps. Default: the fastest.")] = None,
) -> None:
    """Enlarge images, keeping their colours, depth and metadata.

    Detail finer than the input's pixels is a model's estimate, and texture is invented: plausible, but not evidence
    of the original. Each result says so in its metadata. For study, use --texture 0 and --uncertainty.
    """
    from cldiff.upscale import process
    from cldiff.upscale.sizes import Size

    started, size = time.time(), Size.parse(scale, width, height, dpi, region)
    with process.tuned_start():
        from cldiff.upscale.batch import UpscaleBatch
        from cldiff.upscale.job import Options
        from cldiff.upscale.record import INVENTED
        from cldiff.upscale.upscaler import Upscaler

    process.interrupt_on_termination()
    options = Options(size, texture, seed, format, quality, iiif_url, compare, uncertainty, overwrite)
    batch = UpscaleBatch(Upscaler.load(model, scale, tile=tile, device=device), inputs, out, options, started)
    counts = _show(batch)
    if invented := [text for key, text in INVENTED.items() if key in batch.invented]:
        typer.echo(invented[-1])
    typer.echo(f"{counts['made']} made, {counts['skipped']} skipped as finished, {counts['failed']} failed")
    if counts["failed"]:
        raise typer.Exit(1)


def _show(batch: "UpscaleBatch") -> Counter[str]:
    """Run the batch under a progress bar or, in a log, with a line of progress now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    from cldiff.upscale.naming import printable

    console, counts, logged = Console(stderr=True), Counter[str](), time.monotonic()
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left"))
    bar = Progress(
        *columns, console=console, transient=True, speed_estimate_period=600, redirect_stdout=sys.stdout.isatty()
    )

    def report(share: float) -> None:
        nonlocal logged
        bar.update(task, completed=share)
        if not console.is_terminal and time.monotonic() > logged + 15 and (left := bar.tasks[0].time_remaining):
            print(f"{share:.0%} done, {timedelta(seconds=left)} left", file=sys.stderr)
            logged = time.monotonic()

    task = bar.add_task("", total=1)
    with bar if console.is_terminal else nullcontext():
        if others := batch.found.others:
            listed = ", ".join(map(printable, others[:3])) + f" and {len(others) - 3} more" * (len(others) > 3)
            print(f"Passed over, as not named like images: {listed}", flush=True)
        for outcome in batch.run(report):
            counts[outcome.kind] += 1
            print(outcome, file=sys.stderr if outcome.kind in ("failed", "remark") else sys.stdout, flush=True)
    return counts
