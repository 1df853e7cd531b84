"""What every decoder gives, and the arithmetic that several share."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import numpy as np

from cldiff.images import faults
from cldiff.images.metadata import Metadata
from cldiff.images.pixels import Samples, peak

Space = Literal["grey", "rgb", "cmyk", "lab"]
COLOURS: dict[Space, int] = {"grey": 1, "rgb": 3, "cmyk": 4, "lab": 3}
ZEROS = 4096
Read = Callable[[slice, slice], Samples]
"""From rows and columns to their samples."""


class Place(NamedTuple):
    """Where a page is."""

    path: Path
    number: int = 0
    """Among all the images in the file, from 0."""
    page: int | None = None
    """Among its pages, from 1, if it has several."""
    directories: tuple[int, ...] = ()
    """In a TIFF, the offsets of the page's directory and of its reduced copies'."""


class Decoder(ABC):
    """One picture as it is stored: not turned, and in its own colour space. It holds no file open.

    Samples are the colours and then any unassociated alpha, over the whole range of uint8 or uint16, or as float32 in
    0..1. Full CMYK is full ink, and Lab's a and b are 0 at the middle of the range.
    """

    width: int
    height: int
    space: Space
    metadata: Metadata
    block: tuple[int, int]
    """The rows and columns that are best decoded together. It may be known only once the decoder is open."""
    alpha = False
    dtype = "uint8"
    profile = b""
    resolution: tuple[float, float] | None = None
    """Pixels a millimetre, where the format states them outside the EXIF."""
    sequential = False
    """Whether rows must be read from the top, each once."""
    spare_channels = 0

    def __init__(self, place: Place, file: BinaryIO) -> None:
        self.place = place
        self._read_header(file)

    @classmethod
    def places(cls, path: Path, file: BinaryIO) -> list[Place]:
        return [Place(path)]

    @property
    def bands(self) -> int:
        return COLOURS[self.space] + self.alpha

    @abstractmethod
    def _read_header(self, file: BinaryIO) -> None: ...

    @abstractmethod
    def open(self) -> AbstractContextManager[Read]:
        """Reading raises, rather than paint what it could not decode. One thread may read at a time."""

    def reductions(self) -> Iterator["Decoder"]:
        """Smaller versions of the picture, which are quicker to decode."""
        return iter(())


def check_end(file: BinaryIO) -> None:
    """For codecs that decode zeros without complaint, and whose own data never has so many in a row."""
    file.seek(max(file.seek(0, io.SEEK_END) - ZEROS, 0))
    if not any(file.read()):
        raise faults.damaged("it ends in zeros, like an unfinished copy")


def stretched(samples: Samples, bits: int) -> Samples:
    """Samples of so many bits, over the whole range of their type."""
    if bits == 8 * samples.itemsize:
        return samples
    levels = np.linspace(0, peak(samples.dtype), 2**bits).round().astype(samples.dtype)
    return levels.take(samples, mode="clip")


def unassociated(samples: Samples) -> Samples:
    """From colours that are multiplied by their alpha."""
    white, alpha = peak(samples.dtype), samples[..., -1:].astype(np.float32)
    colours = (samples[..., :-1] * (white / np.where(alpha > 0, alpha, np.inf))).clip(0, white)
    return np.dstack([colours.round() if white > 1 else colours, alpha]).astype(samples.dtype)
