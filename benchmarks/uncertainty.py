"""How often the ground truth lies within the 90% band: `python benchmarks/uncertainty.py paintings/test`.

Each cell is the share of all pixels, for one kind of input. The last column is what the band would have to be
multiplied by to hold 90% of the three together: on validation paintings, it calibrates a scale.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from scales import centres, pairs

from cldiff import Upscaler
from cldiff.bt601 import WEIGHTS
from cldiff.dataset.pairs.degrade import INPUTS

SCALES = (1, 1.5, 2, 3, 4, 8, 16)


def main(
    paintings: Path,
    model: str | None = None,
    scale: Annotated[list[float] | None, typer.Option(help="May be repeated.")] = None,
) -> None:
    loaded, squares = Upscaler.load(model, None), centres(paintings)
    print(f"{len(squares)} paintings\n\n| Scale | {' | '.join(INPUTS)} | Factor for 90% |\n|---|---:|---:|---:|---:|")
    for upscaler in map(loaded.at, scale or SCALES):
        errors = {  # In units of the band.
            kind: [
                abs((upscaler(low, texture=0) / 255 - high / 255) @ WEIGHTS) / upscaler.uncertainty(low)
                for low, high in pairs(squares, upscaler.scale, kind)
            ]
            for kind in INPUTS[upscaler.scale == 1 :]
        }
        cells = (f"{np.mean(np.array(errors[kind]) <= 1):.1%}" if kind in errors else "" for kind in INPUTS)
        print(f"| x{upscaler.scale:g} | {' | '.join(cells)} | {np.quantile([*errors.values()], 0.9):.2f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
