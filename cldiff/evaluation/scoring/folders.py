"""Finding and reading results that another program made."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from cldiff.errors import CLDiffError
from cldiff.evaluation.scoring.ground_truth import smallest, whole_cells
from cldiff.evaluation.scoring.held_out import Case
from cldiff.images import reading
from cldiff.images.folders import walk
from cldiff.images.pixels import Pixels

MAX_PIXELS = 25_000_000
ENDING = re.compile(r"(?=[-_.@ ]|x\d)")
"""Where a program may have added to a name: baby_out.png, babyx4.png, baby.png.x4.png."""
Size = tuple[int, int]
"""Height and width."""


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except reading.FAULTS as error:
        raise CLDiffError(f"{path}: {error}") from error


def read(path: Path, scale: int) -> Pixels:
    with _named(path):
        return whole_cells(reading.read_srgb(path, MAX_PIXELS), scale)


def _size(path: Path, max_pixels: int = MAX_PIXELS) -> Size:
    with _named(path):
        page = reading.open_pages(path, max_pixels)[0]
    return page.height, page.width


def _images(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each image's path below the folder without its extension, and its file."""
    listing = walk(folder)
    if listing.unreadable:
        raise CLDiffError(f"{listing.unreadable[0].filename}: {listing.unreadable[0].strerror}")
    for path in listing.images:
        if not path.stem.endswith(".uncertainty"):
            yield unicodedata.normalize("NFC", path.relative_to(folder).with_suffix("").as_posix()), path


def _refuse(problems: Iterable[str]) -> None:
    if lines := "".join(f"\n  {problem}" for problem in problems):
        raise CLDiffError(f"these files cannot be scored:{lines}")


def find_ground_truths(folder: Path, scale: int, max_pixels: int) -> tuple[dict[str, Path], dict[str, Size]]:
    """Their files and sizes, by name. Only headers are read, and every fault is named at once."""
    files, sizes, problems = dict[str, Path](), {}, []
    for name, path in _images(folder):
        if files.setdefault(name, path) != path:
            problems.append(f"{files[name]} and {path} have the same name")
        try:
            sizes[name] = _size(path, max_pixels)
        except CLDiffError as error:
            problems.append(str(error))
        else:
            if min(sizes[name]) < smallest(scale):
                problems.append(f"{path}: it is under {smallest(scale)} pixels a side")
    _refuse(problems)
    if not files:
        raise CLDiffError(f"{folder} holds no images")
    return files, sizes


def find_results(folder: Path, sizes: Mapping[str, Size], scale: int) -> dict[str, Path]:
    """The result of each ground truth: the file of its name, or else the one whose name starts with it."""
    exact, longer = defaultdict[str, list[Path]](list), defaultdict[str, list[Path]](list)
    names = {unicodedata.normalize("NFC", name): name for name in sizes}
    for stem, path in _images(folder):
        starts = (stem[: found.start()] for found in ENDING.finditer(stem, stem.rfind("/") + 1))
        if fitting := [start for start in (*starts, stem) if start in names]:
            (exact if stem in names else longer)[names[fitting[-1]]].append(path)
    files, problems = {}, []
    for name, size in sizes.items():
        try:
            files[name] = _only(exact[name] or longer[name], folder, name, size, scale)
        except CLDiffError as error:
            problems.append(str(error))
    _refuse(problems)
    return files


def _only(paths: Sequence[Path], folder: Path, name: str, size: Size, scale: int) -> Path:
    if not paths:
        raise CLDiffError(f"{folder}: the result of {name} is missing")
    if len(paths) > 1:
        raise CLDiffError(f"{' and '.join(map(str, paths))} could each be the result of {name}")
    found, cropped = _size(paths[0]), tuple(length // scale * scale for length in size)
    if found not in (size, cropped):
        raise CLDiffError(f"{paths[0]}: it is {found[1]} x {found[0]} px, and should be {cropped[1]} x {cropped[0]}")
    return paths[0]


def find_held_out(folder: Path, cases: Sequence[Case], scale: int) -> dict[Case, Path]:
    """The folder has SPLIT/INPUT subfolders, as the pairs do, or else holds the clean test results itself."""
    groups = defaultdict(list)
    for case in cases:
        groups[folder / case.split / case.kind].append(case)
    clean = folder / "test" / "clean"
    given = {p: group for p, group in groups.items() if p.is_dir()} if clean.is_dir() else {folder: groups[clean]}
    files: dict[Case, Path] = {}
    for place, group in given.items():
        found = find_results(place, {case.image: case.ground_truth.shape[:2] for case in group}, scale)
        files |= {case: found[case.image] for case in group}
    return files
