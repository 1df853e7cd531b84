"""TIFF directories, which also carry EXIF.

libvips neither reads nor writes EXIF in a TIFF, and Pillow recodes Chinese text. Here values are copied as bytes.
"""

import io
import struct
from collections.abc import Container, Iterator
from enum import IntEnum
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

BYTE, SHORT, LONG, RATIONAL, UNDEFINED, LONG8 = 1, 3, 4, 5, 7, 16
TYPES_BY_SIZE = {1: (1, 2, 6, 7, 129), 2: (3, 8), 4: (4, 5, 9, 10, 11, 13), 8: (12, 16, 17, 18)}
WORD_SIZE = {type: size for size, types in TYPES_BY_SIZE.items() for type in types}
TWO_WORDS = (5, 10)
UTF_16 = b"UNICODE\0"
"""How a comment in the file's byte order starts."""
EXIF, GPS, INTEROPERABILITY = 34665, 34853, 40965


class Tag(IntEnum):
    """Those that say how a picture is stored."""

    SUBFILE_TYPE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    STRIP_OFFSETS = 273
    SAMPLES = 277
    ROWS_PER_STRIP = 278
    STRIP_LENGTHS = 279
    PLANAR = 284
    PREDICTOR = 317
    PALETTE = 320
    TILE_WIDTH = 322
    TILE_HEIGHT = 323
    TILE_OFFSETS = 324
    TILE_LENGTHS = 325
    SUB_IFDS = 330
    INK_SET = 332
    EXTRA_SAMPLES = 338
    SAMPLE_FORMAT = 339
    PROFILE = 34675
    DNG_VERSION = 50706


class Value(NamedTuple):
    type: int
    data: bytes
    """Little-endian."""

    @classmethod
    def of(cls, type: int, *words: int) -> "Value":
        return cls(type, b"".join(word.to_bytes(WORD_SIZE[type], "little") for word in words))

    def __int__(self) -> int:
        return int.from_bytes(self.data[: WORD_SIZE[self.type]], "little")

    def __float__(self) -> float:
        """Of a rational."""
        denominator = int.from_bytes(self.data[4:8], "little")
        return int(self) / denominator if denominator else 0.0


class Directory(dict[int, Value]):
    def __init__(self) -> None:
        super().__init__()
        self.children: dict[int, Directory] = {}

    def number(self, tag: int, default: int = 0) -> int:
        return int(self.get(tag, default))

    def numbers(self, tag: int) -> NDArray[np.uint64]:
        type, data = self.get(tag, (BYTE, b""))
        return np.frombuffer(data, f"<u{WORD_SIZE[type]}").astype(np.uint64)


def extents(page: Directory) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """The offsets and the lengths of a page's tiles or strips."""
    if Tag.TILE_OFFSETS in page:
        return page.numbers(Tag.TILE_OFFSETS), page.numbers(Tag.TILE_LENGTHS)
    return page.numbers(Tag.STRIP_OFFSETS), page.numbers(Tag.STRIP_LENGTHS)


class Tiff:
    """A classic TIFF or a BigTIFF, in either byte order."""

    def __init__(self, file: BinaryIO, *, strict: bool = False) -> None:
        """Unless `strict`, the last directory may lack the pointer that ends it, as some writers leave it."""
        self.file, self.size, self.strict = file, file.seek(0, io.SEEK_END), strict
        self.order = ">" if self._read(0, 2) == b"MM" else "<"
        self.word = 8 if b"+" in self._read(2, 2) else 4
        self.pointer = struct.Struct(self.order + ("Q" if self.word == 8 else "I"))
        self.count = struct.Struct(self.order + ("Q" if self.word == 8 else "H"))
        self.entry = struct.Struct(f"{self.order}HH{self.pointer.format[1]}{self.word}s")

    def pages(self) -> Iterator[int]:
        """The offset of each top-level directory. A chain that leads past the end of the file raises EOFError."""
        seen, offset = {0}, self._first()
        while offset not in seen:
            seen.add(offset)
            following = self._entries(offset)[1]
            yield offset
            offset = following

    def read(self, offset: int, tags: Container[int] | None = None, depth: int = 0) -> Directory:
        """A directory with its EXIF, GPS and interoperability directories, less any entry that is damaged."""
        directory = Directory()
        for tag, type, count, inline in self._entries(offset)[0]:
            if type not in WORD_SIZE or (tags is not None and tag not in tags):
                continue
            length = count * WORD_SIZE[type] * (1 + (type in TWO_WORDS))
            try:
                data = inline[:length] if length <= self.word else self._read(self.pointer.unpack(inline)[0], length)
                value = Value(type, self._ordered(type, data))
                if tag not in (EXIF, GPS, INTEROPERABILITY):
                    directory.setdefault(tag, value)
                elif depth < 2 and int(value):
                    directory.children[tag] = self.read(int(value), None, depth + 1)
            except EOFError:
                continue
        return directory

    def holds_data(self, page: Directory) -> bool:
        """Whether every strip or tile was written, and lies in the file. Old writers misstate raw data's length."""
        offsets, lengths = extents(page)
        if page.number(Tag.COMPRESSION) == 6:  # Old-style JPEG may keep its data elsewhere.
            return True
        if page.number(Tag.COMPRESSION, 1) == 1 or len(lengths) != len(offsets) or lengths.tolist() == [0]:
            lengths = np.ones_like(offsets) if len(lengths) < 2 or lengths.all() else np.zeros_like(offsets)
        return bool(offsets.size and offsets.all() and lengths.all() and (offsets + lengths <= self.size).all())

    def add(self, directory: Directory) -> None:
        """Give the first page the tags that it lacks, by writing its directory again at the end of the file."""
        first = self._first()
        offset = self._write(directory, *(self._entries(first) if first else ([], 0)))
        self.file.seek(self.word)
        self.file.write(self.pointer.pack(offset))

    def _write(self, directory: Directory, existing: list[tuple[int, int, int, bytes]], following: int) -> int:
        values, link = dict(directory), LONG8 if self.word == 8 else LONG
        values |= {tag: Value.of(link, self._write(child, [], 0)) for tag, child in directory.children.items()}
        entries = {entry[0]: entry for entry in existing}
        for tag, (type, data) in values.items():
            data = self._ordered(type, data)
            inline = data if len(data) <= self.word else self.pointer.pack(self._append(data))
            entries.setdefault(tag, (tag, type, len(data) // WORD_SIZE[type] // (1 + (type in TWO_WORDS)), inline))
        table = b"".join(self.entry.pack(*entry) for entry in sorted(entries.values()))
        return self._append(self.count.pack(len(entries)) + table + self.pointer.pack(following))

    def _first(self) -> int:
        return int(self.pointer.unpack(self._read(self.word, self.word))[0])

    def _entries(self, offset: int) -> tuple[list[tuple[int, int, int, bytes]], int]:
        (count,) = self.count.unpack(self._read(offset, self.count.size))
        table = self._read(offset + self.count.size, count * self.entry.size)
        end = self._read(self.file.tell(), self.word) if self.strict else self.file.read(self.word)
        (following,) = self.pointer.unpack(end.ljust(self.word, b"\0"))
        return list(self.entry.iter_unpack(table)), following

    def _ordered(self, type: int, data: bytes) -> bytes:
        if self.order == "<":
            return data
        if type == UNDEFINED and data.startswith(UTF_16) and len(data) % 2 == 0:
            return UTF_16 + self._ordered(SHORT, data.removeprefix(UTF_16))
        return np.frombuffer(data, f"u{WORD_SIZE[type]}").byteswap().tobytes()

    def _read(self, offset: int, length: int) -> bytes:
        if offset + length > self.size:
            raise EOFError("the file is cut short")
        self.file.seek(offset)
        return self.file.read(length)

    def _append(self, data: bytes) -> int:
        offset = self.size + self.size % 2
        self.file.seek(offset)
        self.size = offset + self.file.write(data)
        return offset
