"""The inputs that go with the tiles at one scale: a clean reduction of each, and some degraded ones."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from cldiff.dataset.pairs.degrade import INPUTS, benchmark_input, random_input, reduce
from cldiff.dataset.pairs.settings import PairSettings
from cldiff.dataset.tiles import store
from cldiff.files import write_json
from cldiff.images.pixels import Pixels

CHUNK = 64


def _inputs(tiles: Path, start: int, scale: int, settings: PairSettings) -> Pixels:
    random = np.random.default_rng([settings.seed, scale, start])
    return np.array(
        [
            [reduce(tile, scale), *(random_input(tile, scale, random) for _ in range(settings.degraded))]
            for tile in np.load(tiles, mmap_mode="r")[start : start + CHUNK]
        ]
    )


def make_pairs(settings: PairSettings, scale: int, tiles: Path, out: Path) -> None:
    """Row i of low.npy holds the inputs of tile i, the clean one first."""
    digest = hashlib.sha256(store.read_index(tiles / "tiles.json")["version"].encode())
    array = (tiles / "train.npy").resolve()
    count, size = np.load(array, mmap_mode="r").shape[:2]
    starts = range(0, count, CHUNK)

    def chunks() -> Iterator[Pixels]:
        # Starting the workers takes as long as a few chunks.
        parallel = Parallel(n_jobs=-1 if len(starts) > 8 else 1, return_as="generator", batch_size=1)
        for chunk in parallel(delayed(_inputs)(array, start, scale, settings) for start in starts):
            digest.update(chunk.data)
            yield chunk

    out.mkdir(parents=True, exist_ok=True)
    store.write_array(out / "low.npy", (1 + settings.degraded, size // scale, size // scale, 3), chunks())
    for split in store.HELD_OUT:
        for path in (tiles / split).glob("*.png"):
            truth = store.read_png(path)
            for kind in INPUTS:
                store.write_png(out / split / kind / path.name, benchmark_input(truth, scale, kind))
    write_json(out / "pairs.json", {"format": store.FORMAT, "scale": scale, "version": digest.hexdigest()[:16]})
