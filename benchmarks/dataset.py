"""Speed and memory of dedupe, augment and pairs as the collection grows tenfold.

python -m benchmarks.dataset [--images 70] [--folder PAINTINGS]
"""

import multiprocessing
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import typer
from joblib import Parallel, delayed
from PIL import Image

from cldiff.collect.records import finish
from cldiff.dataset.pairs.settings import PairSettings
from cldiff.dataset.pairs.stage import make_pairs
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.dataset.select.works import select
from cldiff.dataset.tiles.augment import augment
from cldiff.dataset.tiles.settings import AugmentSettings
from cldiff.files import read_json, sha256
from cldiff.images.folders import walk
from tests.dataset.pictures import picture

DEDUPE = DedupeSettings(min_side=256, min_sharpness=0.55, val=0.05, test=0.1, include=(), exclude=())
AUGMENT = AugmentSettings(tile=256, tiles=12, native=0.4, bold=0, held_out=512, seed=0)
PAIRS = PairSettings(degraded=1, seed=0)


def draw(number: int, folder: Path) -> Path:
    picture(number, (800, 640)).save(path := folder / f"{number}.jpg", quality=90)
    return path


def timed(stage: Callable[[], object], seconds: "multiprocessing.SimpleQueue[float]") -> None:
    start = time.perf_counter()
    stage()
    seconds.put(time.perf_counter() - start)
    for worker in multiprocessing.active_children():
        worker.terminate()


def measure(stage: Callable[[], object]) -> tuple[float, float]:
    """Run a stage in a new process. Returns its seconds, and the peak megabytes of it and its workers together."""
    spawn = multiprocessing.get_context("spawn")
    seconds = spawn.SimpleQueue()
    process = spawn.Process(target=timed, args=(stage, seconds))
    process.start()
    root, peak = psutil.Process(process.pid), 0
    while process.is_alive():
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(one.memory_info().rss for one in (root, *root.children(recursive=True))))
        time.sleep(0.1)
    if seconds.empty():
        raise SystemExit("The stage failed.")
    return seconds.get(), peak / 1e6


def run(label: str, paths: Sequence[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        works, tiles = root / "works", root / "tiles"
        rows = [
            {"file": str(path), "sha256": sha256(path), "source": "bench", "id": str(n), "work": str(n), "split": None}
            for n, path in enumerate(paths)
        ]
        finish(root / "index.jsonl", rows, [], None)
        dedupe = partial(select, DEDUPE, [root], works, root / "splits.jsonl", root / "cache")
        stages: dict[str, Callable[[], object]] = {
            "dedupe": dedupe,
            "dedupe, cached": dedupe,
            "augment": partial(augment, AUGMENT, works, tiles),
            "pairs x4": partial(make_pairs, PAIRS, 4, tiles, root / "pairs"),
        }
        for name, stage in stages.items():
            seconds, megabytes = measure(stage)
            count = sum(image["tiles"] for image in read_json(tiles / "tiles.json")["images"]) if tiles.exists() else 0
            rates = f"{len(paths) / seconds:.1f} | {round(count / seconds) or ''}"
            print(f"| {label} | {name} | {rates} | {megabytes:.0f} |", flush=True)


def main(images: int = 70, folder: Path | None = None) -> None:
    print("| Collection | Stage | Images/s | Tiles/s | Peak MB |\n|---|---|---|---|---|")
    if folder:
        paths = [path.resolve() for path in walk(folder).images]
        megapixels = np.mean([np.prod(Image.open(path).size) for path in paths]) / 1e6
        run(f"{len(paths)} scans of {megapixels:.1f} MP", paths)
        return
    with tempfile.TemporaryDirectory() as scratch:
        paths = Parallel(n_jobs=-1, prefer="threads")(delayed(draw)(n, Path(scratch)) for n in range(10 * images))
        for count in (images, 10 * images):
            run(f"{count} synthetic of 0.5 MP", paths[:count])


if __name__ == "__main__":
    typer.run(main)
