"""Decoding each file once, on all cores, into what selection needs to know of it."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from joblib import Parallel, delayed
from PIL import Image

from cldiff.dataset.select.fingerprint import LANDMARK, Fingerprint, fingerprint, scaled
from cldiff.dataset.select.quality import quality
from cldiff.errors import CLDiffError
from cldiff.files import atomic
from cldiff.images.srgb import open_image, to_srgb

THUMBNAIL_AREA = 256 * 256
WORTH_PROCESSES = 64
MEASURED_BY = ("fingerprint", "quality", "survey")
"""The modules whose source is the cache's version."""


@dataclass(frozen=True, slots=True)
class Scan:
    """An image file's measurements. One that has left the collection has no thumbnail."""

    width: int
    height: int
    sharpness: float
    merit: float
    landmarks: Fingerprint
    thumbnail: Path | None = None

    def to_json(self) -> dict[str, Any]:
        numbers = {name: getattr(self, name) for name in ("width", "height", "sharpness", "merit")}
        return numbers | {"landmarks": base64.b64encode(self.landmarks.tobytes()).decode()}

    @classmethod
    def from_json(cls, row: Mapping[str, Any], thumbnail: Path | None = None) -> "Scan":
        landmarks = np.frombuffer(base64.b64decode(row["landmarks"]), LANDMARK)
        return cls(row["width"], row["height"], row["sharpness"], row["merit"], landmarks, thumbnail)


def survey(files: Mapping[str, Path], cache: Path) -> tuple[dict[str, Scan], dict[str, str]]:
    """Measure the files, given by SHA-256, that `cache` lacks. Returns the scans, and why the others are unreadable.

    A cache entry is a JPEG thumbnail with the measurements in its comment.
    """
    source = b"".join(Path(__file__).with_stem(module).read_bytes() for module in MEASURED_BY)
    cache = cache.absolute() / hashlib.sha256(source).hexdigest()[:12]
    entries = {digest: cache / f"{digest}.jpg" for digest in files}
    new = [digest for digest, entry in entries.items() if not entry.exists()]
    parallel = Parallel(n_jobs=-1, prefer="processes" if len(new) >= WORTH_PROCESSES else "threads")
    problems = parallel(delayed(_measure)(files[digest].absolute(), entries[digest]) for digest in new)
    unreadable = {digest: problem for digest, problem in zip(new, problems, strict=True) if problem}
    return {digest: _recall(entry) for digest, entry in entries.items() if digest not in unreadable}, unreadable


def _measure(path: Path, entry: Path) -> str | None:
    try:
        image = open_image(path).autorot()
        width, height = scaled((image.width, image.height), min(THUMBNAIL_AREA, image.width * image.height))
        pixels = to_srgb(image.resize(width / image.width, vscale=height / image.height)).numpy()
        sharpness, merit = quality(image, pixels)
    except CLDiffError as error:
        return str(error)
    except pyvips.Error:
        # libvips keeps one error text for all threads, so its wording would differ from run to run.
        return "the image data is damaged or cut short"
    thumbnail = Image.fromarray(pixels)
    scan = Scan(image.width, image.height, round(sharpness, 2), round(merit, 1), fingerprint(thumbnail))
    with atomic(entry) as partial:
        thumbnail.save(partial, quality=85, comment=json.dumps(scan.to_json()))
    return None


def _recall(entry: Path) -> Scan:
    with Image.open(entry) as thumbnail:
        return Scan.from_json(json.loads(thumbnail.info["comment"]), entry)
