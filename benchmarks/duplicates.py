"""How many random copies of real paintings are found, and how many different pictures are merged.

python -m benchmarks.duplicates FOLDER... [--seed N]
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import imagehash
import numpy as np
import typer
from PIL import Image

from cldiff.dataset.select.duplicates import find_duplicates
from cldiff.dataset.select.survey import survey
from cldiff.images.folders import walk
from cldiff.images.reading import read_srgb
from tests.dataset.copies import KINDS, detail

CHANGES = KINDS | {"detail of half the area": detail}


def write_copies(number: int, path: Path, folder: Path, seed: int) -> dict[str, Path]:
    """The original and a copy of each kind, under keys such as `7/mirrored`."""
    image = Image.fromarray(read_srgb(path))
    random = np.random.default_rng([seed, number])
    files = {f"{number}/{kind}": folder / f"{number}-{kind}.jpg" for kind in CHANGES}
    for change, file in zip(CHANGES.values(), files.values(), strict=True):
        change(image, random).save(file, quality=90)
    return files | {f"{number}/original": path}


def main(folders: list[Path], seed: int = 0) -> None:
    paths = sorted(path for folder in folders for path in walk(folder).images)
    numbers = range(len(paths))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        sets = pool.map(lambda number: write_copies(number, paths[number], Path(scratch), seed), numbers)
        scans, _ = survey({key: file for files in sets for key, file in files.items()}, Path(scratch))
        plain = {key: imagehash.phash(Image.open(scan.thumbnail)) for key, scan in scans.items() if scan.thumbnail}
        print(f"| Copy, of {len(paths)} | Merged | Original as best | Known by hashes alone | Found by one pHash |")
        print("|---|---|---|---|---|")
        originals = {key: scan for key, scan in scans.items() if key.endswith("/original")}
        recorded = {key: replace(scan, thumbnail=None) for key, scan in originals.items()}
        for kind in CHANGES:
            # One kind at a time, so that no copy is found by way of another.
            pairs = [[f"{number}/original", f"{number}/{kind}"] for number in numbers]
            copies = {copy: scans[copy] for _, copy in pairs}
            groups, overlaps = find_duplicates(originals | copies).groups, find_duplicates(recorded | copies).overlaps
            found = sum(pair in groups or pair[::-1] in groups for pair in pairs)
            known = sum(tuple(sorted(pair)) in overlaps for pair in pairs)
            best, by_phash = sum(pair in groups for pair in pairs), sum(plain[a] - plain[b] <= 8 for a, b in pairs)
            print(f"| {kind} | {found} | {best} | {known} | {by_phash} |")
        everything = find_duplicates(scans)
    merged = [pair for group in everything.groups for pair in combinations(group, 2)]
    for name, links in (("merged", merged), ("tied into one work", everything.overlaps)):
        wrong = {frozenset(key.split("/")[0] for key in link) for link in links}
        print(f"\nPairs of different pictures {name}, among all {len(scans)} files: {sum(len(w) > 1 for w in wrong)}")


if __name__ == "__main__":
    typer.run(main)
