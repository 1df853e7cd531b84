"""The flattened picture of a Photoshop document, PSD or PSB. Pillow reads neither 16 bits nor a part of one."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from PIL import Image

from cldiff.errors import CLDiffError
from cldiff.images import faults
from cldiff.images.decoders.decoder import COLOURS, Decoder, Read, Space
from cldiff.images.metadata import Metadata, photoshop_resources
from cldiff.images.pixels import Samples, peak

INDEXED = 2
SPACES: dict[int, Space] = {1: "grey", INDEXED: "rgb", 3: "rgb", 4: "cmyk", 9: "lab"}
DTYPES = {8: "uint8", 16: "uint16", 32: "float32"}
RESOLUTION, IPTC, PROFILE, VERSION, EXIF, XMP = 1005, 1028, 1039, 1057, 1058, 1060


class Psd(Decoder):
    """Photoshop lays the flattened picture on white, so its transparency is not needed."""

    def _read_header(self, file: BinaryIO) -> None:
        size = file.seek(0, io.SEEK_END)

        def take(length: int) -> bytes:
            if file.tell() + length > size:
                raise faults.damaged()
            return file.read(length)

        file.seek(0)
        version, count, self.height, self.width, bits, mode = struct.unpack(">4xH6xH2I2H", take(26))
        if mode not in SPACES or bits not in DTYPES:
            raise CLDiffError("bitmap, duotone and multichannel documents cannot be read; save it as grey or RGB")
        self.space, self.dtype, self.block = SPACES[mode], DTYPES[bits], (1, self.width)
        self.planes, palette = 1 if mode == INDEXED else COLOURS[self.space], take(int.from_bytes(take(4)))
        if version not in (1, 2) or count < self.planes or (mode == INDEXED and len(palette) != 768):
            raise faults.damaged()
        self.palette = np.frombuffer(palette, np.uint8).reshape(3, 256).T if mode == INDEXED else None
        self._read_resources(photoshop_resources(take(int.from_bytes(take(4)))))

        file.seek(min(int.from_bytes(take(4 * version)) + file.tell(), size))  # Past the layers.
        compression, rows = int.from_bytes(take(2)), self.planes * self.height
        if compression > 1:
            raise CLDiffError("its flattened picture is zipped, which cannot be read; save it as a TIFF")
        self.packed, self.row = bool(compression), self.width * bits // 8
        if self.packed:
            lengths = np.frombuffer(take(count * self.height * 2 * version), f">u{2 * version}")[:rows]
        elif file.tell() + rows * max(self.row, 1) <= size:
            lengths = np.full(rows, self.row)
        else:
            raise faults.damaged()
        self.starts = file.tell() + np.concatenate([[0], lengths.cumsum(dtype=np.int64)])
        """Of each row of each plane in turn."""
        if self.starts[-1] > size:
            raise faults.damaged()

    def _read_resources(self, resources: dict[int, bytes]) -> None:
        if resources.get(VERSION, b"")[4:5] == b"\0":
            raise CLDiffError("it holds no flattened picture; save it with Maximize Compatibility, or as a TIFF")
        self.profile = resources.get(PROFILE, b"")
        self.metadata = Metadata.of(*(resources.get(key, b"") for key in (EXIF, XMP, IPTC)))
        self.metadata.orientation = 1
        across, down = (int.from_bytes(resources.get(RESOLUTION, b"")[at : at + 4]) / 2**16 / 25.4 for at in (0, 8))
        self.resolution = (across, down) if across and down else None

    @contextmanager
    def open(self) -> Iterator[Read]:
        with self.place.path.open("rb") as file:

            def plane(first: int, last: int) -> Samples:
                file.seek(self.starts[first])
                data = file.read(self.starts[last] - self.starts[first])
                with faults.complaints(ValueError):
                    if self.packed:
                        data = Image.frombytes("L", (self.row, last - first), data, "packbits", "L").tobytes()
                    return np.frombuffer(data, np.dtype(self.dtype).newbyteorder(">")).reshape(last - first, self.width)

            def read(rows: slice, columns: slice) -> Samples:
                tops = range(0, self.planes * self.height, self.height)
                planes = [plane(top + rows.start, top + rows.stop)[:, columns] for top in tops]
                samples = np.stack(planes, 2, dtype=self.dtype)
                if self.palette is not None:
                    return self.palette[samples[..., 0]]
                return peak(samples.dtype) - samples if self.space == "cmyk" else samples

            yield read
