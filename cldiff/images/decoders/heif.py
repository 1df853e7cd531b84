"""HEIC and AVIF. pi-heif reads the container of both, but has no AV1, and libvips has no HEVC.

libheif turns the picture as the container says, so the EXIF's orientation has no say.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from cldiff.errors import CLDiffError
from cldiff.images import colour, faults
from cldiff.images.decoders.decoder import Decoder, Place, Read, check_end, stretched, unassociated
from cldiff.images.decoders.vips import Vips
from cldiff.images.metadata import Metadata
from cldiff.images.pixels import Samples

LIKE_SRGB, DISPLAY_P3 = (0, 1, 2, 5, 6, 7), 12
"""Colour primaries, as ITU-T H.273 numbers them."""
LINEAR_OR_HDR = (8, 16, 18)
COMPLAINTS = (ValueError, EOFError, SyntaxError, RuntimeError, OSError, IndexError)


class Heic(Decoder):
    @classmethod
    def places(cls, path: Path, file: BinaryIO) -> list[Place]:
        """Thumbnails, depth maps and gain maps are not pages."""
        file.seek(8)
        if file.read(4) in (b"avis", b"msf1", b"hevc"):
            raise CLDiffError("it is an animation; save its frames as separate files")
        images = _container(file)
        order = sorted(range(len(images)), key=lambda number: number != images.primary_index)
        return [Place(path, number) for number in order]

    def _read_header(self, file: BinaryIO) -> None:
        check_end(file)
        image = _container(file)[self.place.number]
        (self.width, self.height), info = image.size, image.info
        self.space = "rgb" if image.mode.startswith("RGB") else "grey"
        self.alpha, self.associated, self.bits = image.has_alpha, image.premultiplied_alpha, info["bit_depth"]
        self.dtype, self.block = "uint8" if self.bits <= 8 else "uint16", (1, self.width)
        self.profile = info.get("icc_profile") or _profile(info.get("nclx_profile", {}))
        self.metadata = Metadata.of(info.get("exif") or b"", info.get("xmp") or b"")
        self.metadata.orientation = 1

    @contextmanager
    def open(self) -> Iterator[Read]:
        with self.place.path.open("rb") as file, faults.complaints(*COMPLAINTS):
            image = _container(file)[self.place.number]
            whole = np.atleast_3d(np.asarray(image))
        if image.size != (self.width, self.height):
            raise faults.damaged("its header contradicts its data")
        yield lambda rows, columns: self._interpret(whole[rows, columns])

    def _interpret(self, samples: Samples) -> Samples:
        """Both libraries shift 10 and 12 bits up to 16, which leaves white a little grey."""
        if self.bits > 8:
            samples = stretched(samples >> (16 - self.bits), self.bits)
        return unassociated(samples) if self.associated else samples


class Avif(Heic, Vips):
    loader = "heif"

    def _options(self) -> dict[str, object]:
        return {"page": self.place.number}

    def _read_header(self, file: BinaryIO) -> None:
        super()._read_header(file)
        self.space = "rgb" if self._load().bands > 2 else "grey"

    @contextmanager
    def open(self) -> Iterator[Read]:
        with Vips.open(self) as read:
            yield lambda rows, columns: self._interpret(read(rows, columns))


def _container(file: BinaryIO) -> Any:
    import pi_heif

    file.seek(0)
    with faults.complaints(*COMPLAINTS):
        images = pi_heif.open_heif(file, convert_hdr_to_8bit=False)
    if not len(images):
        raise faults.damaged("its picture is missing")
    return images


def _profile(nclx: dict[str, int]) -> bytes:
    """For colour that is stated by numbers."""
    primaries = nclx.get("color_primaries", 1)
    if nclx.get("transfer_characteristics") in LINEAR_OR_HDR or primaries not in (*LIKE_SRGB, DISPLAY_P3):
        raise CLDiffError("its colour is HDR, or neither sRGB nor Display P3, and has no profile; export a TIFF")
    return colour.builtin_profile("p3") if primaries == DISPLAY_P3 else b""
