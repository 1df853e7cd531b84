"""BMP, by Pillow."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from PIL import BmpImagePlugin, Image

from cldiff.images import faults
from cldiff.images.decoders.decoder import Decoder, Read
from cldiff.images.metadata import Metadata
from cldiff.images.pixels import Samples

COMPLAINTS = (OSError, SyntaxError, ValueError, EOFError, struct.error)
FILE_HEADER, V5_HEADER = 14, 124


class Bmp(Decoder):
    def _read_header(self, file: BinaryIO) -> None:
        image = _open(file)
        (self.width, self.height), self.block, self.metadata = image.size, (1, image.width), Metadata()
        self.space, self.alpha = "grey" if image.mode in ("1", "L") else "rgb", image.mode == "RGBA"
        across, down = image.info.get("dpi", (0, 0))
        self.resolution = (across / 25.4, down / 25.4) if across and down else None
        file.seek(FILE_HEADER)
        header = file.read(V5_HEADER).ljust(V5_HEADER, b"\0")
        if header[0] == V5_HEADER and header[56:60] == b"DEBM":  # An embedded profile, which Pillow passes over.
            offset, length = struct.unpack_from("<2I", header, 112)
            file.seek(FILE_HEADER + offset)
            self.profile = file.read(min(length, 2**26))

    @contextmanager
    def open(self) -> Iterator[Read]:
        with self.place.path.open("rb") as file:
            image = _open(file)
            codec, _, start, arguments = image.tile[0]

            def band(top: int, bottom: int) -> Image.Image:
                """Pillow would load all of the file."""
                _, stride, direction = arguments
                file.seek(start + stride * (top if direction > 0 else self.height - bottom))
                data = file.read(stride * (bottom - top))
                rows = Image.frombytes(image.mode, (self.width, bottom - top), data, codec, *arguments)
                if image.mode == "P":
                    rows.putpalette(image.palette)
                return rows

            def read(rows: slice, columns: slice) -> Samples:
                with faults.complaints(*COMPLAINTS):
                    if codec == "raw":
                        part = band(rows.start, rows.stop)
                    else:
                        part = image.crop((0, rows.start, self.width, rows.stop))
                mode = "L" if self.space == "grey" else "RGB" + "A" * self.alpha
                return np.atleast_3d(np.asarray(part.convert(mode)))[:, columns]

            yield read


def _open(file: BinaryIO) -> Any:
    """Not through `Image.open`, which has a pixel limit of its own."""
    file.seek(0)
    with faults.complaints(*COMPLAINTS):
        return BmpImagePlugin.BmpImageFile(file)
