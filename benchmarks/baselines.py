"""Set5 scores and speed of the built-in baselines: `python benchmarks/baselines.py SET5`."""

from pathlib import Path
from statistics import fmean
from time import perf_counter

import typer

from cldiff.dataset.pairs.degrade import reduce
from cldiff.dataset.tiles.store import read_png
from cldiff.evaluation.scoring.evaluate import enlarge
from cldiff.evaluation.scoring.ground_truth import GroundTruth, whole_cells
from cldiff.methods import BUILT_IN, load


def main(set5: Path) -> None:
    """SET5 is the folder of the five originals. Seconds are for the largest, baby.png, which is 512 x 512."""
    ground_truths = sorted((read_png(path) for path in set5.glob("*.png")), key=lambda ground_truth: ground_truth.size)
    print("| Method | Scale | PSNR (dB) | SSIM | Seconds |\n|---|---|---:|---:|---:|")
    for scale in (2, 4):
        for name in BUILT_IN:
            method, rows = load(name, scale), []
            for ground_truth in ground_truths:
                low, start = reduce(ground_truth, scale), perf_counter()
                (result,) = enlarge(method, [low], texture=0)
                seconds = perf_counter() - start
                rows.append(GroundTruth(whole_cells(ground_truth, scale)).measure(result, scale, ["ssim"]))
            psnr, ssim = (fmean(row[metric] for row in rows) for metric in ("psnr", "ssim"))
            print(f"| {name} | x{scale} | {psnr:.2f} | {ssim:.4f} | {seconds:.2f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
