"""PNG, WebP and GIF, by libvips, which gives rows from the top."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pyvips

from cldiff.images import colour, faults
from cldiff.images.canvas import FORMATS, fetch
from cldiff.images.decoders.decoder import COLOURS, Decoder, Read, check_end
from cldiff.images.metadata import Metadata
from cldiff.images.pixels import Samples


class Vips(Decoder):
    sequential = True
    loader: str
    fail_on = "error"

    def _options(self) -> dict[str, object]:
        return {}

    def _load(self) -> pyvips.Image:
        with self.place.path.open("rb") as file:  # By descriptor, since libvips reads options out of a name's brackets.
            source = pyvips.Source.new_from_descriptor(file.fileno())
        with _complaints():
            load = getattr(pyvips.Image, f"{self.loader}load_source")
            return load(source, access="sequential", fail_on=self.fail_on, **self._options())

    def _read_header(self, file: BinaryIO) -> None:
        image = self._load()
        self.width, self.height, self.dtype = image.width, image.height, FORMATS[image.format]
        self.space = "cmyk" if image.interpretation == "cmyk" else "grey" if image.bands < 3 else "rgb"
        self.alpha, self.block = image.bands > COLOURS[self.space], (1, image.width)
        self.profile = colour.field(image, colour.PROFILE)
        self.metadata = Metadata.of(*(colour.field(image, f"{name}-data") for name in ("exif", "xmp", "iptc")))
        self.metadata.frames = image.get_n_pages()
        if self.loader in ("jpeg", "png") and image.xres != 1 and image.xres * image.yres > 0:  # 1 is libvips's "none".
            self.resolution = image.xres, image.yres

    @contextmanager
    def open(self) -> Iterator[Read]:
        image = self._load()

        def read(rows: slice, columns: slice) -> Samples:
            with _complaints():
                return fetch(image, rows, columns)

        yield read


class Png(Vips):
    loader = "png"

    def _options(self) -> dict[str, object]:
        return {"unlimited": True}

    def _read_header(self, file: BinaryIO) -> None:
        super()._read_header(file)
        self.metadata.take_png(file)


class WebP(Vips):
    loader = "webp"

    def _read_header(self, file: BinaryIO) -> None:
        check_end(file)
        super()._read_header(file)


class Gif(Vips):
    loader = "gif"
    fail_on = "warning"


@contextmanager
def _complaints() -> Iterator[None]:
    """libvips keeps one error text for all threads, so its words for damage may be another file's: leave them out."""
    try:
        yield
    except UnicodeDecodeError as error:  # pyvips cannot read a complaint that quotes the file's bytes.
        pyvips.vips_lib.vips_error_clear()
        raise faults.damaged() from error
    except pyvips.Error as error:
        fault = faults.from_complaint(error.detail)
        raise (faults.damaged() if isinstance(fault, faults.Damaged) else fault) from error
