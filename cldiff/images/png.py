"""PNG chunks that libvips passes over: gamma, animation, IPTC, and whatever follows the pixels."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from isal import isal_zlib

SIGNATURE = b"\x89PNG\r\n\x1a\n"
END = b"\0\0\0\0IEND\xaeB`\x82"
TEXT = (b"tEXt", b"zTXt", b"iTXt")
COLOUR = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
MAX_TEXT = 2**26


def chunks(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    """The type and content of every chunk but the pixels."""
    file.seek(8)
    while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
        length, kind = struct.unpack(">I4s", head)
        if kind in (b"IDAT", b"fdAT"):
            file.seek(length + 4, io.SEEK_CUR)
        else:
            yield kind, file.read(length + 4)[:-4]


def chunk(kind: bytes, data: bytes) -> bytes:
    return b"".join([len(data).to_bytes(4), kind, data, isal_zlib.crc32(data, isal_zlib.crc32(kind)).to_bytes(4)])


def text(kind: bytes, data: bytes) -> bytes:
    body, packed = data.partition(b"\0")[2], kind == b"zTXt"
    if kind == b"iTXt":
        body, packed = body[2:].split(b"\0", 2)[-1], body[:1] == b"\1"
    return zlib.decompressobj().decompress(body[kind == b"zTXt" :], MAX_TEXT) if packed else body


def from_raw_profile(text: bytes) -> bytes:
    """ImageMagick's way of storing metadata as text, which ExifTool, Exiv2 and GIMP share: name, length and hex."""
    return bytes.fromhex(text.strip().split(b"\n", 2)[-1].decode())


def raw_profile(name: str, data: bytes) -> bytes:
    body = f"\n{name}\n{len(data):8}\n{data.hex(chr(10), -36)}\n"
    return chunk(b"zTXt", f"Raw profile type {name}\0\0".encode() + zlib.compress(body.encode()))
