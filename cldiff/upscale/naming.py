"""Finding the images among the inputs, and naming their results."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cldiff.errors import CLDiffError
from cldiff.images import folders
from cldiff.images.whole import is_whole
from cldiff.images.writing import SUFFIXES
from cldiff.upscale import record

MAP = ".uncertainty"
RESULT = re.compile(
    r"(.+?)(\.p\d+)?(\.r[\d-]+)?\.(x[\d.]+|[wh]\d+)(\.uncertainty)?\.(png|tif|webp|jpg|iiif)(\.html)?", re.DOTALL
)


@dataclass
class Found:
    images: dict[Path, Path] = field(default_factory=dict)
    """Each file, and its place below an output folder."""
    others: list[Path] = field(default_factory=list)
    unreadable: list[OSError] = field(default_factory=list)


def find(inputs: Sequence[Path], out: Path) -> Found:
    """One folder's contents go straight into OUT. Several inputs keep as much path as tells them apart."""
    given = {Path(os.path.abspath(path)): path for path in inputs}  # noqa: PTH100  A link keeps its own name.
    names = Counter(path.name for path in given)
    found = Found()
    for whole, path in given.items():
        place = Path(whole.name)
        if names[whole.name] > 1:
            place = whole.relative_to(os.path.commonpath([other.parent for other in given if other.name == whole.name]))
        if not path.is_dir():
            found.images[path] = place
            continue
        listing = folders.walk(path, leave_out=[out])
        for file in listing.images:
            found.images.setdefault(file, (place if len(given) > 1 else Path()) / file.relative_to(path))
        found.others += listing.others
        found.unreadable += listing.unreadable
    sources = {path.name for path in found.images}

    @cache
    def is_result(path: Path) -> bool:
        """Earlier results lie among the inputs when OUT is, or once was, in the input folder."""
        match = RESULT.fullmatch(path.name)
        if match and match[1] in sources:
            result = path.with_name(path.name.removesuffix(".html"))
            if record.read(result) or (result.is_file() and not is_whole(result)):
                return True
        return path != path.parent and is_result(path.parent)

    found.images = {path: place for path, place in found.images.items() if not is_result(path)}
    found.others = [path for path in found.others if not is_result(path)]
    return found


def result_name(place: Path, page: int | None, size: str, format: str) -> Path:
    """The input's whole name is kept, so that two inputs cannot collide and a name never depends on its neighbours."""
    return place.with_name(f"{place.name}{f'.p{page}' if page else ''}.{size}{SUFFIXES[format][0]}")


def map_path(result: Path) -> Path:
    """The uncertainty map has its result's format, unless that is a site."""
    return result.with_suffix(MAP + (".png" if result.suffix.lower() == ".iiif" else result.suffix))


def file_format(out: Path, asked: str | None) -> str | None:
    """The format of OUT if it names a file, and None if it names a folder."""
    suffix = out.suffix.lower()
    formats = [format for format, suffixes in SUFFIXES.items() if suffix in suffixes]
    if out.is_dir() and suffix != ".iiif":
        return None
    if not formats:
        if suffix in folders.IMAGE_SUFFIXES or out.exists():
            raise CLDiffError(f"{out}: OUT must be a folder, or a .png, .tif, .webp or .jpg file")
        return None
    if asked and asked not in formats:
        raise CLDiffError(f"{out}: the name of a file in the format {asked} ends in {SUFFIXES[asked][0]}")
    return asked or formats[0]


def printable(text: object) -> str:
    """One line that a terminal and XML can hold, whatever bytes a file's name has."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in str(text))
