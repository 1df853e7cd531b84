"""EXIF, XMP and IPTC in a form that no file format owns, so that they can pass from any format to any other."""

import io
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import BinaryIO

import pyvips

from cldiff.images import ifd, png
from cldiff.images.ifd import Directory, Tiff, Value

DESCRIPTION, ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 270, 274, 282, 283, 296
XMP, IPTC, PHOTOSHOP, COLOUR_SPACE, WIDTH, HEIGHT = 700, 33723, 34377, 40961, 40962, 40963
DESCRIPTIVE = {
    *(269, DESCRIPTION, 271, 272, 285, 305, 306, 315, 316, 33432),  # Title, camera, date, artist, copyright and so on.
    *(318, 319),  # White point and primaries.
    *(18246, 18249, *range(40091, 40096)),  # Windows' rating, title, comment, author, keywords and subject.
}
"""The tags of the first directory that describe the picture. The rest describe its storage, or a thumbnail."""
WANTED = {
    *DESCRIPTIVE,
    ORIENTATION,
    X_RESOLUTION,
    Y_RESOLUTION,
    RESOLUTION_UNIT,
    XMP,
    IPTC,
    PHOTOSHOP,
    ifd.EXIF,
    ifd.GPS,
}
IN_OLD_PIXELS = (37396, 41492, 41486, 41487)
"""Subject area and location, and focal plane resolution."""
IPTC_RESOURCE = 1028


@dataclass
class Metadata:
    exif: Directory = field(default_factory=Directory)
    xmp: bytes = b""
    iptc: bytes = b""
    """IIM datasets, without Photoshop's wrapping."""
    png_chunks: list[tuple[bytes, bytes]] = field(default_factory=list)
    """Text, and colour stated without a profile."""
    orientation: int = 1
    frames: int = 1

    @classmethod
    def of(cls, exif: bytes = b"", xmp: bytes = b"", iptc: bytes = b"") -> "Metadata":
        found = cls(xmp=xmp, iptc=_unwrap(iptc))
        found._take_exif(exif)
        return found

    @classmethod
    def of_tiff(cls, page: Directory) -> "Metadata":
        found = cls()
        found._take(page)
        return found

    def take_png(self, file: BinaryIO) -> None:
        for kind, data in png.chunks(file):
            with suppress(ValueError, zlib.error):
                self._take_chunk(kind, data)

    @property
    def resolution(self) -> tuple[float, float] | None:
        """Pixels a millimetre, by the EXIF."""
        unit = {2: 25.4, 3: 10}.get(int(self.exif.get(RESOLUTION_UNIT, 2)))
        x, y = (float(self.exif.get(tag, 0)) for tag in (X_RESOLUTION, Y_RESOLUTION))
        return (x / unit, y / unit) if unit and x and y else None

    @property
    def has_own_gamma(self) -> bool:
        """Whether a PNG's gamma is far from the 1/2.2 that viewers assume of other files."""
        chunks = dict(self.png_chunks)
        return b"gAMA" in chunks and b"sRGB" not in chunks and abs(int.from_bytes(chunks[b"gAMA"]) - 45455) > 1000

    def exif_for(self, image: pyvips.Image, *, with_iptc: bool = False) -> Directory:
        """The input's EXIF, with the size, resolution and orientation of the result."""
        exif = Directory()
        exif |= self.exif | {ORIENTATION: Value.of(ifd.SHORT, 1), RESOLUTION_UNIT: Value.of(ifd.SHORT, 2)}
        exif.children = self.exif.children
        for tag, per_mm in ((X_RESOLUTION, image.xres), (Y_RESOLUTION, image.yres)):
            dpi = Fraction(min(per_mm * 25.4, 10**6)).limit_denominator(1000)
            exif[tag] = Value.of(ifd.RATIONAL, *dpi.as_integer_ratio())
        if ifd.EXIF in exif.children:
            exif.children[ifd.EXIF] |= {
                WIDTH: Value.of(ifd.LONG, image.width),
                HEIGHT: Value.of(ifd.LONG, image.height),
            }
        if with_iptc and self.iptc:
            exif[IPTC] = Value(ifd.LONG, self.iptc + bytes(-len(self.iptc) % 4))
        return exif

    def exif_block(self, image: pyvips.Image, *, with_iptc: bool = False) -> bytes:
        buffer = io.BytesIO(b"II*\0\0\0\0\0")
        Tiff(buffer).add(self.exif_for(image, with_iptc=with_iptc))
        return buffer.getvalue()

    def photoshop_block(self) -> bytes:
        head = b"8BIM" + IPTC_RESOURCE.to_bytes(2) + b"\0\0" + len(self.iptc).to_bytes(4)
        return head + self.iptc + bytes(len(self.iptc) % 2)

    def forget_colour_space(self) -> None:
        self.exif.children.get(ifd.EXIF, Directory()).pop(COLOUR_SPACE, None)

    def _take(self, exif: Directory) -> None:
        self.orientation = stated if 1 <= (stated := int(exif.pop(ORIENTATION, 1))) <= 8 else 1
        xmp, iptc, photoshop = (exif.pop(tag, Value(ifd.BYTE, b"")).data for tag in (XMP, IPTC, PHOTOSHOP))
        self.xmp, self.iptc = self.xmp or xmp, _unwrap(photoshop) or self.iptc or _unwrap(iptc)
        if DESCRIPTION in exif and exif[DESCRIPTION].data.startswith((b'{"shape"', b"ImageJ=")):
            del exif[DESCRIPTION]  # The layout of the old pixels.
        for tag in IN_OLD_PIXELS:
            exif.children.get(ifd.EXIF, Directory()).pop(tag, None)
        self.exif = exif

    def _take_exif(self, block: bytes) -> None:
        with suppress(EOFError, StopIteration):
            tiff = Tiff(io.BytesIO(block.removeprefix(b"Exif\0\0")))
            self._take(tiff.read(next(tiff.pages()), WANTED))

    def _take_chunk(self, kind: bytes, data: bytes) -> None:
        key = data.partition(b"\0")[0].lower() if kind in png.TEXT else None
        if kind == b"eXIf":
            self._take_exif(data)
        elif kind == b"acTL":
            self.frames = int.from_bytes(data[:4])
        elif key == b"xml:com.adobe.xmp":
            self.xmp = png.text(kind, data)
        elif key and key.startswith(b"raw profile type "):
            name, block = key.split()[-1], png.from_raw_profile(png.text(kind, data))
            if name in (b"exif", b"app1"):
                self._take_exif(block)
            elif name in (b"iptc", b"8bim"):
                self.iptc = _unwrap(block) or self.iptc
            elif name == b"xmp":
                self.xmp = block
        elif kind in png.COLOUR or (key and not key.startswith((b"exif:", b"tiff:", b"thumb::"))):
            self.png_chunks.append((kind, data))


def photoshop_resources(block: bytes) -> dict[int, bytes]:
    stream, resources = io.BytesIO(block.removeprefix(b"Photoshop 3.0\0")), dict[int, bytes]()
    while len(head := stream.read(7)) == 7:
        stream.read(head[6] | 1)  # The name, padded.
        length = int.from_bytes(stream.read(4))
        resources.setdefault(int.from_bytes(head[4:6]), stream.read(length + length % 2)[:length])
    return resources


def _unwrap(block: bytes) -> bytes:
    """IPTC out of Photoshop's resources, whose others are thumbnails, guides and print sizes of the old image."""
    return block if block.startswith(b"\x1c") else photoshop_resources(block).get(IPTC_RESOURCE, b"")
