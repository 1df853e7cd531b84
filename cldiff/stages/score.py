from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from cldiff import layout, locks
from cldiff.files import read_json, write_json
from cldiff.stages import begin

if TYPE_CHECKING:
    from cldiff.config import Config


def evaluate(variant: str, scale: int) -> None:
    """Score a trained variant."""
    config, name = begin(variant=variant, scale=scale), layout.scaled(variant, scale)
    _score(config, name, layout.MODELS / name / layout.WEIGHTS, scale, featured=variant == config.featured)


def baseline(method: str, scale: int) -> None:
    """Score a built-in method or the shipped model."""
    _score(begin(method=method, scale=scale), layout.scaled(method, scale), method, scale)


def checkpoint(name: str) -> None:
    """Score the weights of another network, or a folder of its results."""
    config = begin(checkpoint=name)
    _score(config, name, config.checkpoints[name])


def _score(config: Config, name: str, model: str | Path, scale: int | None = None, featured: bool = False) -> None:
    import torch

    from cldiff import methods
    from cldiff.evaluation.scoring.check import scale_in
    from cldiff.evaluation.scoring.evaluate import evaluate, evaluate_folder

    with locks.sole_writer(layout.SCORES / name) as out:
        if isinstance(model, Path) and model.is_dir():
            folders = layout.TILES, layout.pairs(scale_in(name)), out
            scores = evaluate_folder(name, model, config.evaluate, *folders, unseen_only=config.uses_shipped)
        else:
            method = methods.load(model, scale, precision=torch.float32)
            folders = layout.TILES, layout.pairs(method.scale), out
            scores = evaluate(
                name, method, config.evaluate, *folders, featured=featured, unseen_only=config.uses_shipped
            )
        # DVC takes no metric or plot from inside an output folder.
        write_json(layout.METRICS / f"{name}.json", read_json(out / "metrics.json"))
        write_json(layout.PLOTS / f"{name}.json", read_json(out / "plot.json"))
    if (psnr := scores.headline().get("psnr_faithful")) is not None:
        print(f"{name}: {psnr:.2f} dB on the test works, at texture {scores.textures['faithful']:g}")
