"""Whether a file that CLDiff wrote is all there, by its structure and without decoding it."""

import io
from pathlib import Path

from cldiff.images import png
from cldiff.images.ifd import Tag, Tiff


def is_whole(path: Path) -> bool:
    """False for a result that is cut short, or that ends in the zeros of an unfinished copy."""
    try:
        with path.open("rb") as file:
            start, size = file.read(8), file.seek(0, io.SEEK_END)
            file.seek(max(size - 28, 0))
            end = file.read()
            if start == png.SIGNATURE:
                return end.endswith(png.END)
            if start.startswith(b"\xff\xd8"):
                return end.endswith(b"\xff\xd9")
            if start.startswith(b"RIFF"):  # It ends with the EXIF's directory, as a TIFF does with its own.
                return int.from_bytes(start[4:], "little") + 8 <= size and any(end)
            tiff = Tiff(file, strict=True)
            whole = [tiff.holds_data(tiff.read(offset, set(Tag))) for offset in tiff.pages()]
            return bool(whole) and all(whole) and any(end)
    except (OSError, EOFError):
        return False
