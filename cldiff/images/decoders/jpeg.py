"""JPEG, and the first picture of an MPO.

libjpeg only warns of lost data, and paints over it. libvips misses the warnings that come at the end of the picture,
as most do. So the coded data first goes through a strict decoder, at an eighth of the size.
"""

import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import simplejpeg

from cldiff.errors import CLDiffError
from cldiff.images import faults
from cldiff.images.decoders.decoder import Decoder, Read
from cldiff.images.decoders.vips import Vips

SEQUENTIAL, PROGRESSIVE, LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), (0xC3, 0xCB)
START_OF_SCAN, APPLICATION = 0xDA, 0xE0
END = b"\xff\xd9"
SLACK = 8
"""The bytes that libjpeg reads ahead, and that some cameras leave before the end marker."""


class Jpeg(Vips):
    loader = "jpeg"
    shrink = 1
    checked = False

    def _options(self) -> dict[str, object]:
        return {"shrink": self.shrink}

    def _read_header(self, file: BinaryIO) -> None:
        for marker, body in _segments(file):
            if marker in LOSSLESS or (marker in SEQUENTIAL + PROGRESSIVE and body[:1] == b"\x0c"):
                raise CLDiffError("lossless and 12-bit JPEG cannot be read; save it as a TIFF")
        super()._read_header(file)

    def reductions(self) -> Iterator[Decoder]:
        self._check_once()
        for shrink in (2, 4, 8):
            smaller = copy.copy(self)
            smaller.shrink, smaller.width, smaller.height = shrink, self.width // shrink, self.height // shrink
            yield smaller

    @contextmanager
    def open(self) -> Iterator[Read]:
        self._check_once()
        with super().open() as read:
            yield read

    def _check_once(self) -> None:
        if not self.checked:
            self._check()
            self.checked = True

    def _check(self) -> None:
        data = self._essentials()
        try:
            simplejpeg.decode_jpeg(data, "CMYK" if self.space == "cmyk" else "GRAY", min_height=1, min_width=1)
        except ValueError as error:
            spare = re.search(r"(\d+) extraneous bytes before marker 0xd9", str(error))
            if spare and _is_padding(data, int(spare[1])):
                return
            if re.search("Corrupt|Premature", str(error)) or faults.NO_MEMORY.search(str(error)):
                raise faults.from_complaint(str(error)) from error
            self.fail_on = "warning"  # It takes only the usual subsamplings. The rest are left to libvips.

    def _essentials(self) -> bytearray:
        """The file without the harmless oddities of headers, at which the strict decoder would stop."""
        header, progressive = bytearray(b"\xff\xd8"), False
        with self.place.path.open("rb") as file:
            for marker, body in _segments(file):
                progressive |= marker in PROGRESSIVE
                if marker == START_OF_SCAN and not progressive:
                    body = body[:-3] + b"\0\x3f\0"  # Unused here, and some phones leave them 0.
                if marker < APPLICATION:
                    header += bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body
            data = bytearray(len(header) + self.place.path.stat().st_size - file.tell())
            data[: len(header)] = header
            file.readinto(memoryview(data)[len(header) :])
        return data


def _segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each marker and its content, up to the first scan's. Stray bytes between them are passed over."""
    file.seek(2)
    marker, previous = 0, b""
    while marker != START_OF_SCAN:
        if not (byte := file.read(1)):
            raise faults.damaged()
        if previous == b"\xff" and 0xC0 <= byte[0] < 0xFF and not 0xD0 <= byte[0] <= 0xD9:
            marker, byte = byte[0], b""
            yield marker, file.read(max(int.from_bytes(file.read(2)) - 2, 0))
        previous = byte


def _is_padding(data: bytearray, spare: int) -> bool:
    """Whether the bytes left over are filling. Otherwise the decoder lost its place, and finished early."""
    end = data.find(END, data.find(b"\xff\xda"))
    tail = data[max(end - spare - 3 * SLACK, 0) : end]
    return spare <= SLACK or spare <= len(tail) - len(tail.rstrip(b"\0")) < len(tail)
