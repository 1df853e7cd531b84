"""PNG and TIFF, deflated by ISA-L a band of rows a thread.

libvips's deflate takes a quarter as long as the network, on one core. This takes a third of that, for no larger files.
"""

import os
import struct
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

import numpy as np
import pyvips
from isal import isal_zlib

from cldiff.images import colour, ifd, png
from cldiff.images.canvas import Report, fetch, raw_size
from cldiff.images.ifd import Directory, Tag, Value
from cldiff.images.metadata import XMP

BAND_BYTES = 2**20
MIN_ROWS = 8
THREADS = min(os.cpu_count() or 1, 8)
LEVEL = 2
AVERAGE = 3
"""The PNG filter that gives the smallest files of enlarged paintings, for little work."""
DEFLATE, HORIZONTAL = 8, 2


def write_png(image: pyvips.Image, chunks: bytes, file: BinaryIO, report: Report) -> None:
    """`chunks` go before the pixels, with the image's profile and resolution."""
    pixel = raw_size(1, image.bands, image.format)

    def encode(rows: slice) -> tuple[memoryview, bytes]:
        samples = fetch(image, slice(max(rows.start - 1, 0), rows.stop), slice(0, image.width))
        lines = samples.astype(samples.dtype.newbyteorder(">"), copy=False).reshape(len(samples), -1).view(np.uint8)
        lines = lines if rows.start else np.pad(lines, ((1, 0), (0, 0)))
        left, above = lines[1:, :-pixel], lines[:-1, pixel:]
        filtered = np.empty((len(lines) - 1, lines.shape[1] + 1), np.uint8)
        filtered[:, 0], filtered[:, 1 : pixel + 1] = AVERAGE, lines[1:, :pixel] - lines[:-1, :pixel] // 2
        np.subtract(lines[1:, pixel:], (left & above) + (left ^ above) // 2, filtered[:, pixel + 1 :])
        stream = isal_zlib.compressobj(LEVEL, wbits=-15)  # Bare blocks, which join into one stream.
        return filtered.data, png.chunk(b"IDAT", stream.compress(filtered.data) + stream.flush(isal_zlib.Z_FULL_FLUSH))

    header = struct.pack(">2I2B3x", image.width, image.height, 8 * pixel // image.bands, (0, 4, 2, 6)[image.bands - 1])
    per_metre = (min(round(1000 * per_mm), 2**31 - 1) for per_mm in (image.xres, image.yres))
    file.write(png.SIGNATURE + png.chunk(b"IHDR", header) + png.chunk(b"pHYs", struct.pack(">2IB", *per_metre, 1)))
    if profile := colour.field(image, colour.PROFILE):
        file.write(png.chunk(b"iCCP", b"icc\0\0" + isal_zlib.compress(profile)))
    file.write(chunks + png.chunk(b"IDAT", b"\x78\x5e"))  # zlib's header.
    checksum = isal_zlib.adler32(b"")
    for filtered, chunk in _bands(image, encode, report):
        checksum = isal_zlib.adler32(filtered, checksum)
        file.write(chunk)
    file.write(png.chunk(b"IDAT", b"\3\0" + checksum.to_bytes(4)) + png.END)  # An empty last block.


def write_tiff(image: pyvips.Image, tags: Directory, file: BinaryIO, report: Report, *, big: bool) -> None:
    """`tags` describe the picture. The image's profile and XMP are added to them."""
    floats, extra = image.format == "float", 1 - image.bands % 2

    def encode(rows: slice) -> bytes:
        samples = fetch(image, rows, slice(0, image.width)).reshape(rows.stop - rows.start, -1)
        if not floats:
            samples, plain = samples.copy(), samples
            samples[:, image.bands :] -= plain[:, : -image.bands]
        return isal_zlib.compress(samples.astype(samples.dtype.newbyteorder("<"), copy=False).data, LEVEL)

    first = file.write(b"II+\0\x08" + bytes(11) if big else b"II*\0" + bytes(4))
    lengths = [file.write(strip) for strip in _bands(image, encode, report)]
    place = ifd.LONG8 if big else ifd.LONG
    tags |= {
        Tag.WIDTH: Value.of(ifd.LONG, image.width),
        Tag.HEIGHT: Value.of(ifd.LONG, image.height),
        Tag.SAMPLES: Value.of(ifd.SHORT, image.bands),
        Tag.BITS: Value.of(ifd.SHORT, *[8 * raw_size(1, 1, image.format)] * image.bands),
        Tag.SAMPLE_FORMAT: Value.of(ifd.SHORT, *[3 if floats else 1] * image.bands),
        Tag.PHOTOMETRIC: Value.of(ifd.SHORT, 2 if image.bands > 2 else 1),
        Tag.PLANAR: Value.of(ifd.SHORT, 1),
        Tag.COMPRESSION: Value.of(ifd.SHORT, DEFLATE),
        Tag.PREDICTOR: Value.of(ifd.SHORT, 1 if floats else HORIZONTAL),
        Tag.ROWS_PER_STRIP: Value.of(ifd.LONG, _rows(image)),
        Tag.STRIP_OFFSETS: Value.of(place, *np.cumsum([first, *lengths[:-1]]).tolist()),
        Tag.STRIP_LENGTHS: Value.of(place, *lengths),
    }
    optional = {
        Tag.EXTRA_SAMPLES: Value.of(ifd.SHORT, *[2] * extra),
        Tag.PROFILE: Value(ifd.UNDEFINED, colour.field(image, colour.PROFILE)),
        XMP: Value(ifd.BYTE, colour.field(image, "xmp-data")),
    }
    tags |= {tag: value for tag, value in optional.items() if value.data}
    ifd.Tiff(file).add(tags)


def _rows(image: pyvips.Image) -> int:
    return min(max(BAND_BYTES // raw_size(image.width, image.bands, image.format), MIN_ROWS), image.height)


def _bands[Band](image: pyvips.Image, encode: Callable[[slice], Band], report: Report) -> Iterator[Band]:
    """In order, and few ahead of a slow disk."""
    rows, waiting = _rows(image), deque[Future[Band]]()
    with ThreadPoolExecutor(THREADS) as pool:
        for top in range(0, image.height, rows):
            waiting.append(pool.submit(encode, slice(top, min(top + rows, image.height))))
            if len(waiting) > THREADS:
                yield waiting.popleft().result()
            report(top / image.height)
        yield from (band.result() for band in waiting)
