"""Telling a file's format by its first bytes, whatever its name."""

import re
from typing import BinaryIO, NamedTuple

from cldiff.errors import CLDiffError
from cldiff.images.decoders import bmp, heif, jpeg, jpeg2000, psd, tiff, vips
from cldiff.images.decoders.decoder import Decoder


class Kind(NamedTuple):
    name: str
    suffix: str
    decoder: type[Decoder]
    signature: bytes


KINDS = (
    Kind("jpeg", ".jpg", jpeg.Jpeg, rb"\xff\xd8\xff"),
    Kind("png", ".png", vips.Png, rb"\x89PNG"),
    Kind("tiff", ".tif", tiff.Tiff, rb"II[*+]\0|MM\0[*+]"),
    Kind("jpeg2000", ".jp2", jpeg2000.Jpeg2000, rb"\0\0\0\x0cjP  "),
    Kind("jpeg2000", ".j2k", jpeg2000.Jpeg2000, rb"\xff\x4f\xff\x51"),
    Kind("webp", ".webp", vips.WebP, rb"RIFF....WEBP"),
    Kind("gif", ".gif", vips.Gif, rb"GIF8"),
    Kind("avif", ".avif", heif.Avif, rb"....ftyp(....){0,8}avi[fs]"),
    Kind("heic", ".heic", heif.Heic, rb"....ftyp(hei[cxms]|hevc|m[is]f1)"),
    Kind("bmp", ".bmp", bmp.Bmp, rb"BM.{13}\0\0\0"),
    Kind("psd", ".psd", psd.Psd, rb"8BPS"),
)
UNREAD = {
    rb"\xff\x0a|\0\0\0\x0cJXL ": "JPEG XL cannot be read; save it as a TIFF or a PNG",
    rb"%PDF": "it is a PDF document; export its pictures as image files",
    rb"II\*\0....CR\x02|....ftypcrx |FUJIFILMCCD|IIRO|IIU\0": "it is a camera's raw file; export a TIFF",
}


def identify(file: BinaryIO) -> Kind:
    file.seek(0)
    start = file.read(48)
    for signature, reason in UNREAD.items():
        if re.match(signature, start, re.DOTALL):
            raise CLDiffError(reason)
    for kind in KINDS:
        if re.match(kind.signature, start, re.DOTALL):
            return kind
    formats = "JPEG, PNG, TIFF, JPEG 2000, WebP, GIF, HEIC, AVIF, BMP or PSD"
    raise CLDiffError(f"it is not a {formats} image" if start else "the file is empty")
