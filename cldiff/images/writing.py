"""Output formats: what each can hold, and saving with the metadata that libvips leaves out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import pyvips

from cldiff.errors import CLDiffError
from cldiff.files import atomic
from cldiff.images import colour, lossless, png
from cldiff.images.canvas import FORMATS, Report, pull, raw_size
from cldiff.images.ifd import Tiff
from cldiff.images.metadata import Metadata
from cldiff.images.reading import MAX_SIDE as MAX_ANY_SIDE
from cldiff.images.reading import Page
from cldiff.images.xmp import renew

SUFFIXES = {
    "png": (".png",),
    "tiff": (".tif", ".tiff"),
    "pyramid": (".tif", ".tiff", ".ptif"),
    "webp": (".webp",),
    "jpeg": (".jpg", ".jpeg"),
    "iiif": (".iiif",),
}
MAX_SIDE = {"jpeg": 65_500, "webp": 16_383, "png": 1_000_000}
JPEG_SEGMENT = 62_000
"""The most metadata of one kind, leaving room in its 64 kB for the record."""
QUALITY = 95
EFFORT = 2
"""Of a pyramid's deflate. Level 6 saves a few percent, and takes as long as the network."""


@dataclass(frozen=True)
class Encoding:
    format: str
    quality: int | None = None

    def __str__(self) -> str:
        return " ".join(str(part) for part in (self.format, self.quality) if part)

    @property
    def uses_jpeg(self) -> bool:
        return self.format in ("jpeg", "iiif") or (self.format == "pyramid" and self.quality is not None)

    def check(self, page: Page, size: tuple[int, int]) -> None:
        """Refuse a result that the format cannot hold."""
        (width, height), metadata = size, page.metadata
        limit = MAX_SIDE.get(self.format, MAX_ANY_SIDE)
        if max(width, height) > limit:
            advice = "; write a TIFF" if limit < MAX_ANY_SIDE else ""
            raise CLDiffError(f"{width:,} x {height:,} px is more than {self.format} holds, {limit:,} a side{advice}")
        holds = {"png": ("uchar", "ushort"), "webp": ("uchar",)}.get(self.format, FORMATS)
        if page.format not in holds and not self.quality:
            raise CLDiffError(f"{self.format} cannot hold its {FORMATS[page.format]} samples; write a TIFF")
        blocks = (renew(metadata.xmp, {}), metadata.iptc, metadata.exif_block(pyvips.Image.black(1, 1)))
        if self.format == "jpeg" and max(map(len, blocks)) > JPEG_SEGMENT:
            raise CLDiffError("its metadata is more than jpeg holds, 62 kB of each kind; write a TIFF or a PNG")
        if self.format != "png" and not page.profile and metadata.has_own_gamma:
            raise CLDiffError(f"its colours depend on a PNG gamma chunk, which {self.format} cannot hold; write a PNG")

    def save(
        self, image: pyvips.Image, metadata: Metadata, xmp: bytes, path: Path, report: Report = lambda _: None
    ) -> None:
        """As one file, so in any format but IIIF. The resolution and the profile are the image's."""
        if self.uses_jpeg or self.quality:
            image = colour.to_8_bits(image)
        if self.uses_jpeg and image.hasalpha():
            image = image[:-1]
        if self.format == "webp" and image.bands < 3:
            image = colour.to_srgb(image)  # WebP has no grey, so a grey profile would not apply.
        image = image.copy()
        image.set_type(pyvips.GValue.blob_type, "xmp-data", xmp)
        with atomic(path) as partial, partial.open("w+b") as file:
            if self.format == "png":
                lossless.write_png(image, _png_chunks(image, metadata), file, report)
            elif self.format == "tiff":
                lossless.write_tiff(image, metadata.exif_for(image, with_iptc=True), file, report, big=_is_big(image))
            else:
                save = {"jpeg": self._jpeg, "webp": self._webp, "pyramid": self._pyramid}[self.format]
                pull(image, lambda pixels: save(pixels, metadata, file), report)

    def _jpeg(self, image: pyvips.Image, metadata: Metadata, file: BinaryIO) -> None:
        dpi = b"".join(min(max(round(25.4 * per_mm), 1), 65535).to_bytes(2) for per_mm in (image.xres, image.yres))
        segments = {b"\xff\xe0": b"JFIF\0\1\2\1" + dpi + b"\0\0", b"\xff\xe1": b"Exif\0\0" + metadata.exif_block(image)}
        if metadata.iptc:
            segments[b"\xff\xed"] = b"Photoshop 3.0\0" + metadata.photoshop_block()
        extra = b"".join(marker + (len(data) + 2).to_bytes(2) + data for marker, data in segments.items())
        file.seek(len(extra))  # The encoder starts that much further on, so no pixel has to be moved.
        image.jpegsave_target(_target(file), Q=self.quality or QUALITY, keep="icc,xmp")
        file.seek(0, 2)
        file.seek(0)
        file.write(b"\xff\xd8" + extra)

    def _webp(self, image: pyvips.Image, metadata: Metadata, file: BinaryIO) -> None:
        options = {"Q": self.quality} if self.quality else {"lossless": True, "exact": True, "effort": 0, "Q": 0}
        image.webpsave_target(_target(file), keep="icc,xmp", **options)
        exif = metadata.exif_block(image, with_iptc=True)
        end = file.seek(0, 2) + file.write(b"EXIF" + len(exif).to_bytes(4, "little") + exif + bytes(len(exif) % 2))
        file.seek(0)
        header = bytearray(file.read(21))
        header[4:8] = (end - 8).to_bytes(4, "little")
        header[20] |= 0b1000  # "Has EXIF", in the VP8X chunk.
        file.seek(0)
        file.write(header)

    def _pyramid(self, image: pyvips.Image, metadata: Metadata, file: BinaryIO) -> None:
        options: dict[str, Any] = {"pyramid": True, "tile": True, "tile_width": 256, "tile_height": 256}
        if self.quality:
            options |= {"compression": "jpeg", "Q": self.quality}
        else:
            predictor = "none" if image.format == "float" else "horizontal"
            options |= {"compression": "deflate", "level": EFFORT, "predictor": predictor}
        image.tiffsave_target(_target(file), bigtiff=_is_big(image), resunit="inch", keep="icc,xmp", **options)
        Tiff(file).add(metadata.exif_for(image, with_iptc=True))


def _png_chunks(image: pyvips.Image, metadata: Metadata) -> bytes:
    left_out = (b"sRGB",) if colour.field(image, colour.PROFILE) else ()
    chunks = b"".join(png.chunk(kind, data) for kind, data in metadata.png_chunks if kind not in left_out)
    chunks += png.chunk(b"eXIf", metadata.exif_block(image))
    chunks += png.chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + colour.field(image, "xmp-data"))
    return chunks + (png.raw_profile("iptc", metadata.photoshop_block()) if metadata.iptc else b"")


def _is_big(image: pyvips.Image) -> bool:
    """Whether a TIFF could pass 4 GB."""
    return bool(1.5 * raw_size(image.width * image.height, image.bands, image.format) > 2**32)


def _target(file: BinaryIO) -> pyvips.Target:
    return pyvips.Target.new_to_descriptor(file.fileno())
