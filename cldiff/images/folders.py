"""Finding the images in a folder, by their names."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

IMAGE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .tif .tiff .ptif .btf .tf8 .jp2 .jpx .jpf .j2k .j2c "  # noqa: SIM905
    ".webp .gif .bmp .heic .heif .hif .avif .psd .psb .jxl".split()
)
LITTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information"}


@dataclass
class Listing:
    """Paths start with the folder as it was given, and are sorted."""

    images: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    links: list[Path] = field(default_factory=list)
    """Links to folders, where they are not followed."""
    unreadable: list[OSError] = field(default_factory=list)
    """Folders that could not be listed."""


def is_hidden(name: str) -> bool:
    """Whether a path below a folder, or in an archive, is hidden or is a system's litter."""
    return any((part.startswith(".") and part != "..") or part.lower() in LITTER for part in PurePosixPath(name).parts)


def is_image(name: str) -> bool:
    return not is_hidden(name) and PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES


def walk(folder: Path, *, follow_links: bool = True, leave_out: Collection[Path] = ()) -> Listing:
    """All that is not hidden in `folder` and its subfolders, but those in `leave_out`. Links never lead in circles."""
    listing = Listing()

    def visit(here: Path, closed: set[Path]) -> None:
        try:
            entries = sorted(path for path in here.iterdir() if not is_hidden(path.name))
        except OSError as error:
            listing.unreadable.append(error)
            return
        for path in entries:
            if not os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises where permission is denied.
                (listing.images if is_image(path.name) else listing.others).append(path)
            elif not follow_links and path.is_symlink():
                listing.links.append(path)
            elif (real := path.resolve()) not in closed:
                visit(path, closed | {real})

    visit(folder, {path.resolve() for path in (folder, *leave_out)})
    return listing
