"""Decoding each file once, on all cores, into what selection needs to know of it."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from joblib import Parallel, delayed
from PIL import Image

from cldiff import images
from cldiff.dataset.select.fingerprint import LANDMARK, Fingerprint, fingerprint, scaled
from cldiff.dataset.select.quality import quality
from cldiff.errors import CLDiffError
from cldiff.files import atomic
from cldiff.images import reading

THUMBNAIL_AREA = 256 * 256
WORTH_PROCESSES = 64
MEASURED_BY = [
    *(Path(__file__).with_stem(module) for module in ("fingerprint", "quality", "survey")),
    *sorted(Path(images.__file__).parent.rglob("*.py")),
]
"""The source files that, with the version of libvips, are the cache's version."""


@dataclass(frozen=True, slots=True)
class Scan:
    """The measurements of a file's first page. One that is known by its hashes alone has no thumbnail."""

    width: int
    height: int
    sharpness: float
    merit: float
    landmarks: Fingerprint
    thumbnail: Path | None = None
    is_result: bool = False
    """CLDiff made it."""
    later_pages: tuple["Scan", ...] = ()

    def to_json(self) -> dict[str, Any]:
        numbers = {name: getattr(self, name) for name in ("width", "height", "sharpness", "merit")}
        return numbers | {"landmarks": base64.b64encode(self.landmarks.tobytes()).decode()}

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> "Scan":
        landmarks = np.frombuffer(base64.b64decode(row["landmarks"]), LANDMARK)
        return cls(row["width"], row["height"], row["sharpness"], row["merit"], landmarks)


def survey(
    files: Mapping[str, Path], cache: Path, max_pixels: float = reading.MAX_PIXELS
) -> tuple[dict[str, Scan], dict[str, str]]:
    """Measure the files, given by SHA-256, that `cache` lacks. Returns the scans, and why the others are unreadable.

    The cache holds a JPEG thumbnail of each page, with the measurements in its comment.
    """
    version = b"".join([*(path.read_bytes() for path in MEASURED_BY), bytes(map(pyvips.version, range(3)))])
    cache = cache.absolute() / hashlib.sha256(version).hexdigest()[:12]
    entries = {digest: cache / f"{digest}.jpg" for digest in files}
    new = [digest for digest, entry in entries.items() if not entry.exists()]
    parallel = Parallel(n_jobs=-1, prefer="processes" if len(new) >= WORTH_PROCESSES else "threads")
    problems = parallel(delayed(_measure)(files[digest].absolute(), entries[digest], max_pixels) for digest in new)
    unreadable = {digest: problem for digest, problem in zip(new, problems, strict=True) if problem}
    return {digest: _recall(entry) for digest, entry in entries.items() if digest not in unreadable}, unreadable


def _measure(path: Path, entry: Path, max_pixels: float) -> str | None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    try:
        pages = reading.open_pages(path, max_pixels)
        measured = [_measure_page(page, entry.parent) for page in pages]
    except CLDiffError as error:
        return str(error)
    of_file = {"is_result": any(page.is_result for page in pages), "pages": len(pages)}
    for number, (thumbnail, scan) in reversed(list(enumerate(measured))):  # The first page marks the entry as whole.
        with atomic(_page_entry(entry, number)) as partial:
            thumbnail.save(partial, quality=85, comment=json.dumps(scan.to_json() | ({} if number else of_file)))
    return None


def _measure_page(page: reading.Page, scratch: Path) -> tuple[Image.Image, Scan]:
    width, height = scaled((page.width, page.height), min(THUMBNAIL_AREA, page.width * page.height))
    with page.srgb(scratch) as image:
        pixels = image.resize(width / page.width, vscale=height / page.height).numpy()
        sharpness, merit = quality(image, pixels)
    thumbnail = Image.fromarray(pixels)
    return thumbnail, Scan(page.width, page.height, round(sharpness, 2), round(merit, 1), fingerprint(thumbnail))


def _page_entry(entry: Path, number: int) -> Path:
    return entry.with_stem(f"{entry.stem}.{number}") if number else entry


def _recall(entry: Path) -> Scan:
    with Image.open(entry) as thumbnail:
        row = json.loads(thumbnail.info["comment"])
    later = tuple(_recall(_page_entry(entry, number)) for number in range(1, row.get("pages", 1)))
    return replace(Scan.from_json(row), thumbnail=entry, is_result=row.get("is_result", False), later_pages=later)
