"""`cldiff export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from cldiff import methods
from cldiff.errors import CLDiffError


def export(
    out: Annotated[Path, Option("--out", "-o", metavar="FILE.onnx")],
    model: Annotated[
        str | None, Option(metavar="M", help="A weights file or an MLflow URI. Default: the shipped model.")
    ] = None,
    scale: Annotated[int | None, Option(metavar="2|4", help="Default: 4, or the model file's own.")] = None,
    texture: Annotated[
        float | None, Option(metavar="0..1", help="Above 0, the file invents texture. Default: the model's own.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a file that is in the way.")] = False,
) -> None:
    """Write a model as ONNX, for inputs of any size."""
    if out.suffix.lower() != ".onnx":
        raise CLDiffError(f"{out}: the name must end in .onnx")
    if out.exists() and not overwrite:
        raise CLDiffError(f"{out} exists; replace it with --overwrite")
    if texture is not None and not 0 <= texture <= 1:
        raise CLDiffError(f"the texture must be from 0 to 1, not {texture}")
    import torch

    from cldiff.model.export import export
    from cldiff.model.refine import PredictAndRefine

    network = methods.load(model, scale, device="cpu", precision=torch.float32)
    if not isinstance(network, PredictAndRefine):
        raise CLDiffError(f"{model}: only CLDiff's predict-and-refine models can be exported")
    texture = network.default_texture if texture is None else texture
    export(network, texture, out)
    typer.echo(f"{out}: x{network.scale}, texture {texture:g}")
