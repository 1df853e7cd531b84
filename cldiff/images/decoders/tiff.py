"""TIFF. GDAL undoes the compression and the layout; the tags say what the samples mean."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from cldiff.errors import CLDiffError
from cldiff.images import faults, ifd, metadata
from cldiff.images.decoders import gdal
from cldiff.images.decoders.decoder import COLOURS, Decoder, Place, Read, Space, stretched, unassociated
from cldiff.images.ifd import Directory, Tag
from cldiff.images.pixels import Samples, peak

NOT_A_PAGE, REDUCED = 0b101, 0b001
"""Subfile types: a reduced copy or a mask, and the former alone."""
WHITE_IS_ZERO, BLACK_IS_ZERO, RGB, PALETTE, SEPARATED, YCBCR, CIELAB, ICCLAB = 0, 1, 2, 3, 5, 6, 8, 9
SPACES: dict[int, Space] = {
    WHITE_IS_ZERO: "grey",
    BLACK_IS_ZERO: "grey",
    RGB: "rgb",
    PALETTE: "grey",
    SEPARATED: "cmyk",
    YCBCR: "rgb",
    CIELAB: "lab",
    ICCLAB: "lab",
}
NONE, FAX, OLD_JPEG, JPEG = 1, (2, 3, 4, 32771), 6, 7
COMPRESSIONS = {NONE, *FAX, 5, OLD_JPEG, JPEG, 8, 32766, 32773, 32809, 32946, 34887, 34925, 50000, 50001}
"""Also LZW, Deflate, NeXT, PackBits, ThunderScan, old Deflate, LERC, LZMA, Zstandard and WebP."""
OTHER_COMPRESSIONS = {33003: "JPEG 2000", 33005: "JPEG 2000", 34712: "JPEG 2000", 50002: "JPEG XL", 52546: "JPEG XL"}
DEFLATE = (8, 32946)
FLIPS = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}
"""By orientation, the axes along which libtiff flips each strip or tile that it converts to RGB itself."""
STEP = 2**16
SPARE, ASSOCIATED_ALPHA, ALPHA = 0, 1, 2
UNSIGNED, FLOAT, VOID = 1, 3, 4
OUTLINE = {Tag.SUBFILE_TYPE, Tag.WIDTH, Tag.HEIGHT, Tag.TILE_WIDTH, Tag.SAMPLES, Tag.SUB_IFDS, Tag.DNG_VERSION}


class Tiff(Decoder):
    @classmethod
    def places(cls, path: Path, file: BinaryIO) -> list[Place]:
        """The levels of a pyramid, thumbnails and masks are not pages."""
        outlines: dict[int, Directory] = {}
        try:
            tiff = ifd.Tiff(file)
            for offset in tiff.pages():
                outlines[offset] = tiff.read(offset, OUTLINE)
        except EOFError as error:
            raise faults.damaged(f"it breaks off after page {len(outlines)}" if outlines else "") from error
        if not outlines:
            raise faults.damaged()
        places: list[Place] = []
        larger, first = Directory(), next(iter(outlines))
        for number, (offset, tags) in enumerate(outlines.items()):
            kind = tags.number(Tag.SUBFILE_TYPE)
            if not kind & NOT_A_PAGE and not _is_next_level(tags, larger):
                places.append(Place(path, number, directories=(offset, *tags.numbers(Tag.SUB_IFDS).tolist())))
            elif places and kind & NOT_A_PAGE <= REDUCED:
                places[-1] = places[-1]._replace(directories=(*places[-1].directories, offset))
            larger = tags
        if Tag.DNG_VERSION in outlines[first] or (not places and Tag.SUB_IFDS in outlines[first]):
            raise CLDiffError("the file holds no finished picture; if it is a camera's raw file, export a TIFF")
        return places or [Place(path, directories=(first,))]

    def _read_header(self, file: BinaryIO) -> None:
        tiff, offset = ifd.Tiff(file), self.place.directories[0]
        try:
            tags = tiff.read(offset, set(Tag))
        except EOFError as error:
            raise faults.damaged() from error
        self.width, self.height = tags.number(Tag.WIDTH), tags.number(Tag.HEIGHT)
        if not (self.width and self.height and tiff.holds_data(tags)):
            raise faults.damaged("part of its picture is missing")
        rows = min(tags.number(Tag.TILE_HEIGHT) or tags.number(Tag.ROWS_PER_STRIP) or self.height, self.height)
        self.segment, self.extents = (rows, tags.number(Tag.TILE_WIDTH) or self.width), ifd.extents(tags)
        self.metadata = metadata.Metadata.of_tiff(tiff.read(offset, metadata.WANTED))
        self.profile = tags[Tag.PROFILE].data if Tag.PROFILE in tags else b""
        self._read_channels(tags)
        self._read_depth(tags)
        self._check_coding(tags)
        self.through_rgba = self.compression == OLD_JPEG or (self.photometric == YCBCR and self.compression != JPEG)
        self.flips = FLIPS.get(self.metadata.orientation, ()) if self.through_rgba else ()

    def _read_channels(self, tags: Directory) -> None:
        count, self.compression = tags.number(Tag.SAMPLES, 1), tags.number(Tag.COMPRESSION, NONE)
        usual = WHITE_IS_ZERO if self.compression in FAX else RGB if count > 2 else BLACK_IS_ZERO
        self.photometric = usual if (stated := tags.number(Tag.PHOTOMETRIC, usual)) == YCBCR and count == 1 else stated
        if self.photometric not in SPACES or tags.number(Tag.INK_SET, 1) != 1:
            raise CLDiffError(f"its colours (photometric {self.photometric}) are not grey, RGB, CMYK, YCbCr or Lab")
        self.space = SPACES[self.photometric]
        colours = COLOURS[self.space]
        if count < colours or (self.space == "grey" and count > 2):
            raise CLDiffError(f"it has {count} channels, which are not those of {self.space}; save it as grey or RGB")
        extras = (tags.numbers(Tag.EXTRA_SAMPLES).tolist() or [ALPHA])[: count - colours]
        alphas = [index for index, kind in enumerate(extras) if kind != SPARE][:1]
        self.channels = [*range(colours), *(colours + index for index in alphas)]
        self.alpha, self.spare_channels = bool(alphas), count - len(self.channels)
        self.associated = bool(alphas) and extras[alphas[0]] == ASSOCIATED_ALPHA

    def _read_depth(self, tags: Directory) -> None:
        self.bits, kind = tags.number(Tag.BITS, 1), tags.number(Tag.SAMPLE_FORMAT, UNSIGNED)
        if len(set(tags.numbers(Tag.BITS)[: len(self.channels)])) > 1:
            raise CLDiffError("its channels differ in depth; save it with 8 or 16 unsigned bits")
        if kind != FLOAT and not (kind in (UNSIGNED, VOID) or self.space == "lab"):
            raise CLDiffError("its samples are signed or complex; save it with 8 or 16 unsigned bits")
        if kind != FLOAT and not 1 <= self.bits <= 16:
            raise CLDiffError(f"its samples are integers of {self.bits} bits; save it with 8 or 16 unsigned bits")
        self.dtype = "float32" if kind == FLOAT and self.space != "lab" else "uint8" if self.bits <= 8 else "uint16"
        if self.photometric == PALETTE:
            levels = tags.numbers(Tag.PALETTE)
            if kind == FLOAT or levels.size != 3 << self.bits:
                raise faults.damaged("its palette is missing")
            palette = (levels >> 8 if levels.max() > 255 else levels).astype(np.uint8).reshape(3, -1).T
            self.space = "grey" if (palette == palette[:, :1]).all() else "rgb"
            self.palette, self.dtype = palette[:, : COLOURS[self.space]], "uint8"

    def _check_coding(self, tags: Directory) -> None:
        if self.compression not in COMPRESSIONS:
            name = OTHER_COMPRESSIONS.get(self.compression, f"number {self.compression}")
            raise CLDiffError(f"its compression, {name}, cannot be read in a TIFF; save it with LZW or Deflate")
        if self.bits != 8 and (self.photometric == YCBCR or self.compression in (JPEG, OLD_JPEG)):
            raise CLDiffError(f"JPEG and YCbCr of {self.bits} bits cannot be read; save it as RGB with LZW or Deflate")
        if self.photometric == YCBCR and self.compression == JPEG and tags.number(Tag.PLANAR) == 2:
            raise CLDiffError("YCbCr in separate JPEG planes cannot be read; save it as RGB")

    def reductions(self) -> Iterator[Decoder]:
        with self.place.path.open("rb") as file:
            for offset in self.place.directories[1:]:
                with suppress(CLDiffError):
                    level = Tiff(self.place._replace(directories=(offset,)), file)
                    same_shape = abs(level.width * self.height - level.height * self.width) <= self.width + self.height
                    if same_shape and (level.space, level.alpha, level.dtype) == (self.space, self.alpha, self.dtype):
                        yield level

    @contextmanager
    def open(self) -> Iterator[Read]:
        prefix = "GTIFF_RAW:" * (not self.through_rgba) + f"GTIFF_DIR:off:{self.place.directories[0]}:"
        with gdal.dataset(self.place.path, "GTiff", prefix) as opened, self.place.path.open("rb") as file:
            self.block = down, across = opened.block_shapes[0]  # GDAL divides some strips that are the whole picture.
            self.sequential = self.compression != NONE and down < self.segment[0]
            check = cache(partial(_check_deflate, file, limit=2**26 + 128 * math.prod(self.segment)))

            def read(rows: slice, columns: slice) -> Samples:
                samples = gdal.window(opened, self.channels, rows, columns)
                if self.compression in DEFLATE:
                    for offset, length in self._extents_in(rows, columns):
                        check(offset, length)
                if self.flips:
                    for y, x in product(range(0, samples.shape[0], down), range(0, samples.shape[1], across)):
                        block = samples[y : y + down, x : x + across]
                        block[:] = np.flip(block, self.flips)
                return self._interpret(samples)

            yield read

    def _extents_in(self, rows: slice, columns: slice) -> Iterator[tuple[int, int]]:
        (height, width), (offsets, lengths) = self.segment, self.extents
        down, across = -(-self.height // height), -(-self.width // width)
        ys, xs = (range(part.start // side, -(-part.stop // side)) for part, side in ((rows, height), (columns, width)))
        for y, x in product(ys, xs):
            planes = slice(y * across + x, None, down * across)
            yield from zip(offsets[planes].tolist(), lengths[planes].tolist(), strict=False)

    def _interpret(self, samples: Samples) -> Samples:
        if self.photometric == PALETTE:
            alpha = stretched(samples[..., 1:], self.bits) >> 8 * (self.bits > 8)
            return np.dstack([self.palette[samples[..., 0]], alpha]).astype(np.uint8)
        if samples.dtype.kind != "f":
            samples = stretched(samples.view(self.dtype), self.bits)
        elif self.space == "lab":
            units = np.array([65535 / 100, 256, 256, 65535 / 255][: self.bands], np.float32)
            return (samples * units + [0, 32768, 32768, 0][: self.bands]).round().clip(0, 65535).astype(np.uint16)
        samples = samples.astype(self.dtype, copy=False)
        if self.photometric == WHITE_IS_ZERO:
            samples[..., 0] = peak(samples.dtype) - samples[..., 0]
        elif self.photometric == CIELAB:
            samples[..., 1:3] ^= peak(samples.dtype) // 2 + 1
        return unassociated(samples) if self.associated else samples


def _check_deflate(file: BinaryIO, offset: int, length: int, limit: int) -> None:
    """libtiff stops when it has enough bytes, short of the checksum, so it misses damage that makes a stream longer."""
    stream, made = isal_zlib.decompressobj(), 0
    file.seek(offset)
    with faults.complaints(isal_zlib.error):  # type: ignore[arg-type]
        while not stream.eof and made <= limit and (data := file.read(min(length or STEP, STEP))):
            made += len(stream.decompress(data))
    if not stream.eof:
        raise faults.damaged("a Deflate stream has no end")


def _is_next_level(tags: Directory, larger: Directory) -> bool:
    """ImageMagick and slide scanners mark no level as reduced: each is in tiles, and a half or a quarter as large."""
    if not (Tag.TILE_WIDTH in tags and all(tags.get(tag) == larger.get(tag) for tag in (Tag.TILE_WIDTH, Tag.SAMPLES))):
        return False
    sides = [(tags.number(tag), larger.number(tag)) for tag in (Tag.WIDTH, Tag.HEIGHT)]
    return any(all(abs(side - above / factor) < 1 for side, above in sides) for factor in (2, 4))
