"""Input files: their pages, what their headers promise, and their pixels, upright and in grey or RGB."""

import mmap
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pyvips

from cldiff.errors import CLDiffError
from cldiff.images import colour, xmp
from cldiff.images.canvas import FORMATS, Canvas
from cldiff.images.ifd import Tiff
from cldiff.images.metadata import Metadata
from cldiff.images.pixels import Pixels

JPEG_BLOCK = 8
MAX_PIXELS = 2_000_000_000
SIGNATURES = {
    b"\xff\xd8\xff": "jpeg",
    b"\x89PNG": "png",
    b"II*\0": "tiff",
    b"MM\0*": "tiff",
    b"II+\0": "tiff",
    b"MM\0+": "tiff",
    b"RIFF": "webp",
    b"GIF8": "gif",
}
SUBFILE_TYPE, SUB_IFDS = 254, 330
NOT_A_PAGE = 0b101
"""The subfile types of a reduced copy and of a mask."""
FAULTS = (CLDiffError, OSError, pyvips.Error)


class Damaged(CLDiffError):
    """The file is cut short or corrupt, so another copy of it may be sound."""


class TooLarge(CLDiffError):
    """The picture has more pixels than the limit."""


class Place(NamedTuple):
    """Where a page is: its number among a TIFF's directories, and that directory's offset."""

    path: Path
    number: int = 0
    directory: int | None = None


def pages(path: Path) -> list[Place]:
    """The pictures in a file. The levels of a pyramid, thumbnails and masks are not pictures of their own."""
    if path.exists() and not path.is_file():
        raise CLDiffError("it is not a regular file")
    with path.open("rb") as file:
        if _kind(file) != "tiff":
            return [Place(path)]
        try:
            tiff = Tiff(file)
            tags = {offset: tiff.read(offset, {SUBFILE_TYPE, SUB_IFDS}) for offset in tiff.pages()}
        except EOFError as error:
            raise Damaged("the file is cut short or damaged") from error
    places = [Place(path, number, offset) for number, offset in enumerate(tags)]
    full = [
        place
        for place, tag in zip(places, tags.values(), strict=True)
        if not int(tag.get(SUBFILE_TYPE, 0)) & NOT_A_PAGE
    ]
    if not places or (not full and SUB_IFDS in next(iter(tags.values()))):
        raise CLDiffError("the file holds no finished picture; if it is a camera's raw file, export a TIFF")
    return full or places[:1]


class Page:
    """Reads only the header, until `pixels` is called."""

    def __init__(self, place: Place) -> None:
        self.place = place
        with place.path.open("rb") as file, _decoding():
            self.kind = _kind(file)
            self.stored = self._open("error")
            self.metadata = Metadata.read(self.stored, file, place.directory)
        stored = self.stored
        self.converted = stored.interpretation in colour.CONVERTED
        self.turned = self.metadata.orientation in (5, 6, 7, 8)
        self.width, self.height = (stored.height, stored.width) if self.turned else (stored.width, stored.height)
        self.bands = stored.bands - (stored.interpretation == "cmyk")
        self.format = "ushort" if stored.interpretation == "labs" else stored.format
        self.profile = colour.field(stored, colour.PROFILE)
        if self.converted:
            self.metadata.forget_colour_space()

    @property
    def resolution(self) -> tuple[float, float]:
        """Pixels a millimetre, across and down. Where a file says nothing, libvips says 1 and viewers 72 dpi."""
        stored = (self.kind == "webp" and self.metadata.resolution) or (self.stored.xres, self.stored.yres)
        x, y = (value if value != 1 and value > 0 else 72 / 25.4 for value in stored)
        return (y, x) if self.turned else (x, y)

    @property
    def lead(self) -> tuple[int, int]:
        """Columns and rows added at the left and top, so that a turned JPEG's blocks still start at the origin."""
        orientation = self.metadata.orientation if self.kind == "jpeg" else 1
        left = -self.width % JPEG_BLOCK if orientation in (2, 3, 6, 7) else 0
        top = -self.height % JPEG_BLOCK if orientation in (3, 4, 7, 8) else 0
        return left, top

    @property
    def suffix(self) -> str:
        """The extension that the content calls for."""
        return {"jpeg": ".jpg", "tiff": ".tif"}.get(self.kind, f".{self.kind}")

    @property
    def is_result(self) -> bool:
        """Whether CLDiff made it, by the record in its XMP."""
        return bool(xmp.read_record(self.metadata.xmp))

    def check(self, max_pixels: float = MAX_PIXELS) -> None:
        if self.width * self.height > max_pixels:
            raise TooLarge(f"{self.width:,} x {self.height:,} px is over the limit of {max_pixels:,.0f} pixels")
        if self.metadata.frames > 1:
            raise CLDiffError(f"it is an animation of {self.metadata.frames} frames; save them as separate files")
        if self.format not in FORMATS:
            raise CLDiffError(f"its samples are of type {self.format}; save it with 8 or 16 unsigned bits")
        if self.bands > 4:
            raise CLDiffError(f"it has {self.stored.bands} channels; keep only the colour and one alpha channel")

    @contextmanager
    def pixels(self, folder: Path | None = None, *, lazy: bool = False) -> Iterator[tuple[Canvas, bytes]]:
        """Decode all of it, so that damage shows before the network starts. Also gives the pixels' ICC profile."""
        with ExitStack() as stack:
            with _decoding():
                canvas = self._decode(lambda image: stack.enter_context(Canvas.of(image, folder)))
            with canvas.image() as image:
                if self.converted:
                    image = image.copy(interpretation=self.stored.interpretation).cast(self.stored.format)
                image = colour.to_rgb(colour.with_profile(image, self.profile))
                profile = colour.field(image, colour.PROFILE)
                if self.converted or 2 <= self.metadata.orientation <= 8:
                    canvas = stack.enter_context(Canvas.of(self._upright(image), folder))
            del image
            yield canvas, profile

    @contextmanager
    def srgb(self, folder: Path | None = None) -> Iterator[pyvips.Image]:
        """Upright 8-bit sRGB on white, to crop and resize in any order. All of it is decoded first, to disk."""
        with self.pixels(folder) as (canvas, profile), canvas.image() as image:
            yield colour.on_white(colour.with_profile(image.crop(*self.lead, self.width, self.height), profile))

    def thumbnail(self, width: int, height: int) -> Pixels:
        """The whole picture at exactly this size, in sRGB."""
        with self.srgb() as image:
            return image.resize(width / self.width, vscale=height / self.height).numpy()

    def _open(self, fail_on: str) -> pyvips.Image:
        options = {"png": {"unlimited": 1}, "tiff": {"unlimited": 1, "page": self.place.number}}.get(self.kind, {})
        with self.place.path.open("rb") as file:  # By descriptor, since libvips reads options out of a name's brackets.
            source = pyvips.Source.new_from_descriptor(file.fileno())
        load = getattr(pyvips.Image, f"{self.kind}load_source")
        return load(source, access="sequential", fail_on=fail_on, **options)

    def _decode(self, store: Callable[[pyvips.Image], Canvas]) -> Canvas:
        """libjpeg only warns of lost data, and paints it grey. It also warns of harmless oddities, which may pass."""
        if self.kind == "jpeg":
            if _ends_in_zeros(self.place.path):
                raise Damaged("the file is cut short or damaged (it ends in zeros, like an unfinished copy)")
            try:
                return store(self._open("warning"))
            except pyvips.Error as error:
                if "Corrupt JPEG data" in error.detail and "extraneous bytes" not in error.detail:
                    raise
        stored = self._open("error")
        return store(stored.cast("float") if stored.interpretation == "labs" else stored)

    def _upright(self, image: pyvips.Image) -> pyvips.Image:
        image = image.copy()
        image.set_type(pyvips.GValue.gint_type, "orientation", self.metadata.orientation)
        left, top = self.lead
        return image.autorot().embed(left, top, self.width + left, self.height + top, extend="copy")


def open_pages(path: Path, max_pixels: float = MAX_PIXELS) -> list[Page]:
    """Every picture in a file, with its header checked."""
    found = [Page(place) for place in pages(path)]
    for page in found:
        page.check(max_pixels)
    return found


def verify(path: Path, max_pixels: float = MAX_PIXELS) -> list[Page]:
    """As `open_pages`, and every pixel is decoded."""
    found = open_pages(path, max_pixels)
    for page in found:
        with page.pixels():
            pass
    return found


def read_srgb(path: Path, max_pixels: float = MAX_PIXELS) -> Pixels:
    """A file's first picture, whole in memory."""
    with open_pages(path, max_pixels)[0].srgb() as image:
        return image.numpy()


def explain(error: pyvips.Error) -> str:
    """The system's complaint or else the first of libvips's, without the name of the function."""
    lines = str(error.detail or error.message).strip().splitlines()
    return next((line for line in lines if line.startswith("system error")), lines[0]).split(": ", 1)[-1]


def _kind(file: BinaryIO) -> str:
    start = file.read(12)
    for signature, kind in SIGNATURES.items():
        if start.startswith(signature) and (kind != "webp" or start.endswith(b"WEBP")):
            return kind
    raise CLDiffError("it is not a JPEG, PNG, TIFF, WebP or GIF image" if start else "the file is empty")


def _ends_in_zeros(jpeg: Path) -> bool:
    """Zeros in the place of the last scan's end decode without a warning."""
    with jpeg.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return not any(data[-256:]) and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda")


@contextmanager
def _decoding() -> Iterator[None]:
    pyvips.vips_lib.vips_error_clear()  # Of complaints about earlier files.
    try:
        yield
    except UnicodeDecodeError as error:  # pyvips cannot read a complaint that quotes the file's bytes.
        raise Damaged("the file is damaged") from error
    except pyvips.Error as error:
        if "write error" in str(error):
            raise
        if "labq" in str(error):
            raise CLDiffError("8-bit Lab cannot be read; save it as RGB, or as 16-bit Lab") from error
        raise Damaged(f"the file is cut short or damaged ({explain(error)})") from error
