"""Whether a file that CLDiff wrote is all there, by its structure and without decoding it."""

import io
from pathlib import Path

from cldiff.images import png
from cldiff.images.ifd import Tiff


def is_whole(path: Path) -> bool:
    """False for a result that is cut short, or that ends in the zeros of an unfinished copy."""
    try:
        with path.open("rb") as file:
            start, size = file.read(8), file.seek(0, io.SEEK_END)
            file.seek(max(size - 12, 0))
            end = file.read()
            if start.startswith(b"\x89PNG"):
                return end == png.chunk(b"IEND", b"")
            if start.startswith(b"\xff\xd8"):
                return end.endswith(b"\xff\xd9")
            if start.startswith(b"RIFF"):  # It ends with the EXIF's directory.
                return int.from_bytes(start[4:], "little") + 8 <= size and any(end)
            tiff = Tiff(file)  # The first page's directory is written last.
            return all([256 in tiff.read(offset, {256}) for offset in tiff.pages()] or [False])
    except (OSError, EOFError):
        return False
