"""The hashes of the paintings that the shipped models were trained on, so that they are never tested on them.

python -m cldiff.dataset.select.shipped FOLDER... writes them anew.
"""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cldiff.dataset.select.duplicates import Duplicates
from cldiff.dataset.select.survey import Scan, survey
from cldiff.errors import CLDiffError
from cldiff.files import atomic, sha256
from cldiff.images.folders import walk

FORMAT = 1
HASHES = Path(__file__).with_suffix(".npz")
PREFIX = "shipped:"
"""Keeps these paintings' keys apart from those of the same files in a collection."""


def read_hashes() -> dict[str, Scan]:
    with np.load(HASHES) as stored:
        if stored["format"] != FORMAT:
            raise CLDiffError(f"{HASHES} has format {stored['format']}; this CLDiff reads format {FORMAT}")
        rows = zip(stored["sha256"], stored["sizes"], np.split(stored["landmarks"], stored["ends"][:-1]), strict=True)
        return {
            PREFIX + digest.tobytes().hex(): Scan(int(width), int(height), 1, 0, landmarks)
            for digest, (width, height), landmarks in rows
        }


def seen(known: Mapping[str, Scan], found: Duplicates) -> set[str]:
    """The SHA-256 of these paintings, and of the images that were found to show one."""
    matched = {key for pair in found.overlaps if not known.keys().isdisjoint(pair) for key in pair}
    return {key.removeprefix(PREFIX) for key in (*known, *matched)}


def write_hashes(folders: list[Path]) -> None:
    """Hash the images in these folders, as the shipped models' training paintings."""
    files = {sha256(path): path for folder in folders for path in walk(folder).images}
    with TemporaryDirectory(prefix="cldiff-") as cache:
        scans, unreadable = survey(dict(sorted(files.items())), Path(cache))
    if unreadable or not scans:
        raise CLDiffError("; ".join(f"{files[key]}: {why}" for key, why in unreadable.items()) or "found no images")
    with atomic(HASHES) as partial:
        np.savez_compressed(
            partial,
            format=FORMAT,
            sha256=np.array([list(bytes.fromhex(digest)) for digest in scans], np.uint8),
            sizes=np.array([(scan.width, scan.height) for scan in scans.values()]),
            ends=np.cumsum([len(scan.landmarks) for scan in scans.values()]),
            landmarks=np.concatenate([scan.landmarks for scan in scans.values()]),
        )
    print(f"Wrote the hashes of {len(scans)} images to {HASHES}")


if __name__ == "__main__":
    import typer

    typer.run(write_hashes)
