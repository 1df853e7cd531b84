"""Time to match the hashes of a large collection, with planted copies to find.

python -m benchmarks.matching [--images 100000] [--folder PAINTINGS]

The fingerprints are simulated. Their bits have the biases and correlations of real ones, taken from drawn landscapes
or from a folder; random bits would collide far less. Every third image also has the four corners of a mount.
"""

import time
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray
from PIL import Image
from scipy.special import ndtri

from cldiff.collect.drawing import landscape
from cldiff.dataset.select.duplicates import MIN_SPREAD
from cldiff.dataset.select.fingerprint import LANDMARK, LANDMARKS, fingerprint
from cldiff.dataset.select.matching import candidates, placements
from cldiff.images.folders import walk

COPIES = 0.05


def simulate(real: NDArray[np.uint64], count: int, random: np.random.Generator) -> NDArray[np.uint64]:
    """Hashes from a Gaussian copula of the real ones' bits."""
    bits = np.unpackbits(real.view(np.uint8)).reshape(-1, 64) + random.normal(0, 1e-3, (len(real), 64))
    values, vectors = np.linalg.eigh(np.sin(np.pi / 2 * np.corrcoef(bits.T)))
    mixing = (vectors * values.clip(0) ** 0.5).T.astype(np.float32)
    limits = ndtri(bits.mean(0).clip(1e-6, 1 - 1e-6))
    batches = (random.standard_normal((100_000, 64), np.float32) for _ in range(0, count, 100_000))
    return np.concatenate([np.packbits(batch @ mixing < limits) for batch in batches]).view(np.uint64)[:count]


def noise(shape: tuple[int, ...], random: np.random.Generator) -> NDArray[np.uint64]:
    """Up to six flipped bits, as between a landmark and its match in a copy with every change at once."""
    return np.bitwise_or.reduce(np.uint64(1) << random.integers(64, size=(6, *shape), dtype=np.uint64))


def main(images: int = 100_000, folder: Path | None = None) -> None:
    random = np.random.default_rng(0)
    pictures = (
        (Image.open(path) for path in walk(folder).images)
        if folder
        else (landscape(0, number, 256) for number in range(24))
    )
    real = np.concatenate([fingerprint(one)["hash"] for one in pictures])
    marks = np.zeros((images, LANDMARKS), LANDMARK)
    marks["hash"] = simulate(real, marks.size, random).reshape(marks.shape)
    for name, low, high in (("x", 0.1, 0.9), ("y", 0.1, 0.9), ("size", 0.09, 0.3)):
        marks[name][:, 1:] = random.uniform(low, high, (images, LANDMARKS - 1))
    corners = marks[::3, 1:5]
    corners["hash"] = real[[1, 1, 2, 2]] ^ (noise(corners.shape, random) & random.integers(2**63, dtype=np.uint64))
    corners["x"], corners["y"], corners["size"] = (0.1, 0.9, 0.1, 0.9), (0.1, 0.1, 0.9, 0.9), 0.1
    originals, copies = random.permutation(images)[: 2 * round(COPIES * images)].reshape(2, -1)
    shared = marks[originals, 5:29]
    shared["hash"] ^= noise(shared.shape, random)
    shared["x"], shared["y"], shared["size"] = shared["x"] * 1.1 - 0.05, shared["y"] * 1.1 - 0.05, shared["size"] * 1.1
    marks[copies, 5:29] = shared

    start, cpu = time.perf_counter(), time.process_time()
    found = {
        frozenset((i, j))
        for i, j in candidates(list(marks))
        if any(one.spread >= MIN_SPREAD for one in placements(marks[i], marks[j], 1, 1))
    }
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    planted = set(map(frozenset, zip(originals.tolist(), copies.tolist(), strict=True)))
    print("| Images | Hashes | Seconds | CPU seconds | Planted copies found | Other pairs |\n|---|---|---|---|---|---|")
    hits = f"{len(found & planted):,} of {len(planted):,}"
    print(f"| {images:,} | {marks.size:,} | {seconds:.1f} | {cpu:.1f} | {hits} | {len(found - planted)} |")


if __name__ == "__main__":
    typer.run(main)
