"""`cldiff evaluate`."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from cldiff.evaluation.scoring.perceptual import Vgg


def evaluate(
    results: Annotated[
        Path, Argument(metavar="RESULTS", exists=True, file_okay=False, help="A folder of any method's enlargements.")
    ],
    ground_truths: Annotated[
        Path, Argument(metavar="TRUTHS", exists=True, file_okay=False, help="A folder of their ground truths.")
    ],
    scale: Annotated[int, Option(min=1, max=16, metavar="S", help="How many times the inputs were enlarged.")],
    against: Annotated[
        Path | None,
        Option(metavar="FOLDER", exists=True, file_okay=False, help="Other results, to compare with image by image."),
    ] = None,
    lpips: Annotated[bool, Option("--lpips", help="Add LPIPS and the Fréchet distance. Downloads VGG-16.")] = False,
    vgg_weights: Annotated[
        Path | None, Option(metavar="FILE", help="As --lpips, with this safetensors file in place of the download.")
    ] = None,
    device: Annotated[str | None, Option(metavar="D", help="Where VGG-16 runs: cpu, cuda, cuda:N or mps.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with `mean` and `images`.")] = False,
) -> None:
    """Score a folder of results against the ground truth.

    A result has the name of its ground truth, or that name and an ending: a.png, a_out.png or a.png.x4.png.
    """
    from cldiff.evaluation import standalone

    def load_vgg() -> "Vgg":
        from cldiff.evaluation.scoring.perceptual import Vgg

        return Vgg(vgg_weights, device)

    if device:
        from cldiff.model.device import best_device

        best_device(device)
    folders = [results, against] if against else [results]
    tables = standalone.score_folders(folders, ground_truths, scale, load_vgg if lpips or vgg_weights else None, _track)
    if as_json:
        print(json.dumps(standalone.as_json(tables, scale), indent=1))
    else:
        print(*standalone.as_text(tables, folders), sep="\n")


def _track(names: Sequence[str]) -> Iterable[str]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(names, "Scoring", console=console, transient=True) if console.is_terminal else names
