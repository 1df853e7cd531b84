"""JPEG 2000, as a JP2 or JPX file or as a bare codestream. GDAL decodes it; the boxes say what the samples mean."""

import copy
import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from cldiff.bt601 import WEIGHTS
from cldiff.errors import CLDiffError
from cldiff.images import colour, faults
from cldiff.images.decoders import gdal
from cldiff.images.decoders.decoder import COLOURS, Decoder, Read, stretched, unassociated
from cldiff.images.metadata import Metadata
from cldiff.images.pixels import Samples, peak

CODESTREAM, END = b"\xff\x4f\xff\x51", b"\xff\xd9"
EXIF = b"JpgTiffExif->JP2"
XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
IPTC = bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
CMYK, SRGB, GREY, SYCC = 12, 16, 17, 18
COLOUR, ALPHA, ASSOCIATED_ALPHA = 0, 1, 2


class Jpeg2000(Decoder):
    level: int | None = None
    palette: Samples | None = None

    def _read_header(self, file: BinaryIO) -> None:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        bare = file.read(4) == CODESTREAM
        with faults.complaints(struct.error, IndexError, KeyError):
            boxes = [(b"jp2c", _codestream(file, 0, size))] if bare else list(_boxes(file, 0, size))
            first = dict(reversed(boxes))
            if b"jp2c" not in first:
                raise faults.damaged("its picture is missing")
            right, bottom, left, top, *_, count = struct.unpack_from(">8IH", first[b"jp2c"], 8)
            self.width, self.height = right - left, bottom - top
            components = list(struct.iter_unpack("3B", first[b"jp2c"][42 : 42 + 3 * count]))
            self._read_space([body for kind, body in boxes if kind == b"colr"], 3 if b"pclr" in first else count)
            self._read_channels(first, components)
            if stated := first.get(b"resc") or first.get(b"resd"):
                down, down_per, across, across_per, down_power, across_power = struct.unpack(">4H2b", stated)
                if down * down_per * across * across_per:
                    per_metre = across / across_per * 10**across_power, down / down_per * 10**down_power
                    self.resolution = per_metre[0] / 1000, per_metre[1] / 1000
        found = {body[:16]: body[16:] for kind, body in boxes if kind == b"uuid"}
        self.metadata = Metadata.of(*(found.get(key, b"") for key in (EXIF, XMP, IPTC)))

    def _read_space(self, specifications: list[bytes], count: int) -> None:
        self.profile = next((body[3:] for body in specifications if body[0] in (2, 3)), b"")
        stated = next((int.from_bytes(body[3:7]) for body in specifications if body[0] == 1), None)
        if stated not in (None, CMYK, SRGB, GREY, SYCC) and not self.profile:
            raise CLDiffError(f"its colour space (number {stated}) cannot be read; save it as RGB with a profile")
        inks = count > 3 and (stated == CMYK or colour.fits(self.profile, "cmyk"))
        self.space = "cmyk" if inks else "rgb" if count > 2 else "grey"  # By the count, as some writers call RGB grey.
        self.ycc = stated == SYCC and count > 2

    def _read_channels(self, boxes: dict[bytes, bytes], components: list[tuple[Any, ...]]) -> None:
        colours, depth = COLOURS[self.space], components[0][0]
        self.channels, self.bits, self.associated = list(range(colours)), depth + 1, False
        if b"pclr" in boxes:
            entries, columns = struct.unpack_from(">HB", palette := boxes[b"pclr"])
            if set(palette[3 : 3 + columns]) != {7} or columns != colours or len(palette) < 3 + columns * (entries + 1):
                raise CLDiffError("its kind of palette cannot be read; save it as RGB")
            self.channels = [0]
            self.palette = np.frombuffer(palette, np.uint8, entries * columns, 3 + columns).reshape(entries, columns)
        elif b"cdef" in boxes:
            roles = sorted(struct.iter_unpack(">3H", boxes[b"cdef"][2:]), key=lambda role: role[2])
            alphas = [(index, kind) for index, kind, _ in roles if kind in (ALPHA, ASSOCIATED_ALPHA)][:1]
            self.channels = [index for index, kind, _ in roles if kind == COLOUR][:colours]
            if len(self.channels) < colours:
                raise CLDiffError(f"its {len(components)} channels are not those of grey, RGB or CMYK")
            self.channels += [index for index, _ in alphas]
            self.alpha, self.associated = bool(alphas), any(kind == ASSOCIATED_ALPHA for _, kind in alphas)
        elif len(components) == colours + 1:
            self.alpha, self.channels = True, [*self.channels, colours]
        self.spare_channels = len(components) - len(self.channels)
        if self.bits > 16:
            raise CLDiffError("its samples are signed or have over 16 bits; save it with 8 or 16 unsigned bits")
        if self.bits == 8 and [each[1:] for each in components[:3]] == [(1, 1), (2, 2), (2, 2)]:
            self.ycc = False  # GDAL converts 4:2:0 itself.
        elif set(components) != {(depth, 1, 1)}:
            raise CLDiffError("its channels differ in depth or size; save it as RGB with 8 or 16 bits")
        self.dtype = "uint8" if self.bits <= 8 or self.palette is not None else "uint16"

    def reductions(self) -> Iterator[Decoder]:
        with gdal.dataset(self.place.path, "JP2OpenJPEG") as opened:
            levels = len(opened.overviews(1)) if self.palette is None else 0
        for level in range(levels):
            smaller = copy.copy(self)
            with gdal.dataset(self.place.path, "JP2OpenJPEG", overview_level=level) as opened:
                smaller.level, smaller.width, smaller.height = level, opened.width, opened.height
            yield smaller

    @contextmanager
    def open(self) -> Iterator[Read]:
        options: dict[str, Any] = {} if self.level is None else {"overview_level": self.level}
        with gdal.dataset(self.place.path, "JP2OpenJPEG", **options, **{"1BIT_ALPHA_PROMOTION": "NO"}) as opened:
            self.block = opened.block_shapes[0]
            yield lambda rows, columns: self._interpret(gdal.window(opened, self.channels, rows, columns))

    def _interpret(self, samples: Samples) -> Samples:
        if self.palette is not None:
            return self.palette.take(samples[..., 0], axis=0, mode="clip")
        samples = stretched(samples, self.bits)
        if self.ycc:
            samples[..., :3] = _from_ycc(samples[..., :3], self.bits)
        return unassociated(samples) if self.associated else samples


def _boxes(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, bytes]]:
    """The type and content of each box, those in the header too. Of the codestream, only the start."""
    while start + 8 <= end:
        file.seek(start)
        length, kind = struct.unpack(">I4s", file.read(8))
        length = int.from_bytes(file.read(8)) if length == 1 else length or end - start
        if length < file.tell() - start or start + length > end:
            if kind in (b"jp2c", b"jp2h"):
                raise faults.damaged("part of its picture is missing")
            return
        start += length
        if kind in (b"jp2h", b"res "):
            yield from _boxes(file, file.tell(), start)
        elif kind == b"jp2c":
            yield kind, _codestream(file, file.tell(), start)
        else:
            yield kind, file.read(min(start - file.tell(), 2**26))


def _codestream(file: BinaryIO, start: int, end: int) -> bytes:
    """Its first bytes, if it has its last. Zeros in their place would decode as a blur."""
    file.seek(max(start, end - 2**16))
    if END not in file.read(end - file.tell()):
        raise faults.damaged("its picture has no end")
    file.seek(start)
    return file.read(256)


def _from_ycc(samples: Samples, bits: int) -> Samples:
    white, (red, green, blue) = peak(samples.dtype), WEIGHTS
    luma, middle = samples[..., 0].astype(np.float32), np.float32(white * 2 ** (bits - 1) / (2**bits - 1))
    b, r = (luma + 2 * (1 - weight) * (samples[..., i] - middle) for i, weight in ((1, blue), (2, red)))
    return np.dstack([r, (luma - red * r - blue * b) / green, b]).round().clip(0, white)
