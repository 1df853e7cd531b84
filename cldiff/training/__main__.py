"""`python -m cldiff.training [VARIANT [SCALE]]`: the train stage, for a host that has none of the pipeline's tools.

It trusts the limits in params.yaml, which the pipeline checked when it prepared the pairs.
"""

import argparse
import math
import os
import sys
import time
from pathlib import Path

import yaml

from cldiff import layout
from cldiff.errors import CLDiffError
from cldiff.settings import from_plain, with_variants
from cldiff.training.loop import OutOfTime
from cldiff.training.recipe import Recipe
from cldiff.training.stage import plot_losses, train

UNFINISHED = 75
"""The exit status that asks for another try (EX_TEMPFAIL)."""


def main(variant: str | None, scale: int | None, minutes: float) -> None:
    deadline = time.monotonic() + 60 * minutes
    if minutes < math.inf and int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise CLDiffError("--minutes is for one process, and not for torchrun")
    params = with_variants(yaml.safe_load(Path("params.yaml").read_bytes()))
    if variant is not None and variant not in params["variants"]:
        raise CLDiffError(f"params.yaml has no variant {variant!r}")
    for name in [variant] if variant else params["variants"]:
        try:
            recipe = from_plain(Recipe, params["variants"][name])
        except (TypeError, ValueError) as error:
            raise CLDiffError(f"params.yaml has a bad setting: {error}") from error
        for factor in [scale] if scale else params["scales"]:
            out = layout.MODELS / layout.scaled(name, factor)
            if scale is None and (out / "run.json").exists():
                print(f"{out.name} is trained; delete {out} to train it again")
                continue
            checkpoints = layout.scratch("checkpoints")
            train(recipe, factor, layout.TILES, layout.pairs(factor), out, checkpoints, deadline=deadline)
            if os.environ.get("RANK", "0") == "0":
                plot_losses(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m cldiff.training", description="Train on prepared pairs.")
    parser.add_argument("variant", nargs="?", help="by default, every variant")
    parser.add_argument("scale", nargs="?", type=int, help="by default, every scale that has no model yet")
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop after this long; a rerun resumes")
    try:
        main(**vars(parser.parse_args()))
    except OutOfTime:
        print("cldiff: the time is up; run the command again to resume", file=sys.stderr)
        sys.exit(UNFINISHED)
    except (CLDiffError, OSError) as error:
        sys.exit(f"cldiff: {error}")
