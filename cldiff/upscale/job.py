"""One picture's way from its input file to its result, its uncertainty map and its page."""

import shutil
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import pyvips

from cldiff.errors import CLDiffError
from cldiff.files import sha256
from cldiff.images import colour, reading, xmp
from cldiff.images.canvas import Canvas
from cldiff.images.metadata import Metadata
from cldiff.images.pixels import Samples
from cldiff.images.reading import Page
from cldiff.images.writing import Encoding, raw_size
from cldiff.upscale import naming, record, sizes, uncertainty
from cldiff.upscale.channels import Source
from cldiff.upscale.pages import compare, iiif
from cldiff.upscale.rendering import Rendering
from cldiff.upscale.tiles import Box
from cldiff.upscale.upscaler import Upscaler

ENCODING_SHARE = 0.05
"""Roughly, of a job's time."""

Report = Callable[[float], None]
"""Gets the share of the work that is done. Whatever it raises stops the work, and leaves no file."""


@dataclass(frozen=True)
class Options:
    """Those of `cldiff upscale`, but the model's."""

    size: sizes.Size = field(default_factory=sizes.Size)
    texture: float | None = None
    seed: int = 0
    format: str | None = None
    quality: int | None = None
    iiif_url: str | None = None
    compare: bool = False
    uncertainty: bool = False
    overwrite: bool = False


class UpscaleJob:
    """Refuses at once what the page's header allows it to. It keeps no file open, since a batch has thousands."""

    def __init__(
        self, upscaler: Upscaler, page: Page, target: Path, encoding: Encoding, options: Options, address: str
    ) -> None:
        """`address` is where the result will be published, if it is a site."""
        page.check()
        self.place, self.target, self.encoding, self.size = page.place, target, encoding, options.size
        scale, self.box = options.size.of(page.width, page.height, upscaler.scale)
        self.upscaler = upscaler.at(scale)
        self.texture, self.seed = self.upscaler.resolve(options.texture, options.seed)
        self.invented = record.invented(self.upscaler.invents(self.texture), page.metadata.xmp)
        self.map = naming.map_path(target) if options.uncertainty else None
        self.page = compare.page_path(target) if options.compare else None
        self.address = address
        encoding.check(page, (self.box.width, self.box.height))

    @cached_property
    def record(self) -> dict[str, str]:
        models = self.upscaler.models.passes(self.upscaler.scale, self.texture)
        values = {
            "RecordFormat": record.FORMAT,
            "Version": _version(),
            "Source": self.place.path.name,
            "SourceDigest": sha256(self.place.path),
            "SourcePage": self.place.number + 1,
            "Region": self.size.region and sizes.region_text(self.size.region),
            "Model": ", ".join(dict.fromkeys(model.name for model in models)),
            "ModelDigest": " ".join(dict.fromkeys(model.digest or model.name for model in models)),
            "Scale": sizes.number_text(self.upscaler.scale),
            "Passes": " ".join(f"x{model.method.scale}" for model in models),
            "Dpi": self.size.dpi and sizes.number_text(self.size.dpi),
            "Texture": self.texture,
            "Seed": self.seed,
            "Invented": self.invented,
            "Encoding": self.encoding,
        }
        return {key: naming.printable(value) for key, value in values.items() if value is not None}

    @property
    def files(self) -> dict[Path, dict[str, str]]:
        """The result and, if it is asked for, the map, each with its record."""
        if not self.map:
            return {self.target: self.record}
        model = self.upscaler.model
        kept = {
            key: value for key, value in self.record.items() if key not in ("Passes", "Texture", "Seed", "Invented")
        }
        own = {"Model": naming.printable(model.name), "ModelDigest": model.digest or model.name}
        own |= {"Encoding": str(self._map_encoding), "Map": uncertainty.LEGEND}
        return {self.target: self.record, self.map: kept | own}

    @property
    def _map_encoding(self) -> Encoding:
        return Encoding("png") if self.encoding.format == "iiif" else self.encoding

    def run(self, files: Collection[Path], report: Report) -> list[str]:
        """Write those that are named of the result, the map and the page, and give remarks."""
        page, folder = Page(self.place), self.target.parent
        needed, free = 2 * raw_size(self.box.area, page.bands, page.format), shutil.disk_usage(folder).free
        if needed > free:
            raise CLDiffError(
                f"it needs up to {needed / 1e6:,.0f} MB of disk in {folder}, and {free / 1e6:,.0f} MB is free"
            )
        with page.pixels(folder, lazy=bool(self.size.region)) as (canvas, profile):
            source = Source(canvas, page.lead)
            self._check(source)
            for done, path in enumerate(files):

                def advance(share: float, done: int = done) -> None:
                    report((done + share) / len(files))

                if path == self.target:
                    self._write_result(page, source, profile, advance)
                elif path == self.map:
                    self._write_map(page, source, path, advance)
                else:
                    self._write_page(page, source, profile, advance)
        remarks = {
            "its ICC profile is damaged or does not fit its channels, and was left off": page.profile and not profile,
            "its extended XMP, the part beyond JPEG's 64 kB, was left off": b"HasExtendedXMP" in page.metadata.xmp,
        }
        return [remark for remark, applies in remarks.items() if applies]

    def _check(self, source: Source) -> None:
        """What only the pixels can tell, before the model runs."""
        parts = source.parts(self.size.region and self.size.region.moved(*source.picture[:2]))
        if self.encoding.uses_jpeg and source.has_alpha and any(part[..., -1].min() < source.peak for _, part in parts):
            raise CLDiffError("it has transparency, which JPEG compression cannot hold; write a PNG or a lossless TIFF")
        if source.dtype.kind == "f":
            deque(parts, maxlen=0)

    def _write_result(self, page: Page, source: Source, profile: bytes, report: Report) -> None:
        result = self.upscaler.render(source, texture=self.texture, seed=self.seed)
        packet = xmp.renew(page.metadata.xmp, self.record, generative=self.invented == "texture")
        with self._painted(page, result, source.channels, page.format, report) as image:
            image = colour.with_profile(image, profile)
            report, quality = _encoding(report), self.encoding.quality
            if self.encoding.format == "iiif":
                iiif.write(
                    image, self.target, packet, self.record, address=self.address, quality=quality, report=report
                )
            else:
                self.encoding.save(image, page.metadata, packet, self.target, report)

    def _write_map(self, page: Page, source: Source, path: Path, report: Report) -> None:
        with self._painted(
            page, self.upscaler.render_uncertainty(source).then(uncertainty.colours), 3, "uchar", report
        ) as image:
            self._map_encoding.save(image, Metadata(), xmp.renew(b"", self.files[path]), path, _encoding(report))

    def _write_page(self, page: Page, source: Source, profile: bytes, report: Report) -> None:
        plain, folder = self.upscaler.render(source, texture=0), self.target.parent

        def faithful(left: int, top: int, width: int, height: int) -> pyvips.Image:
            report(0)
            samples = plain.read(Box(top, left, top + height, left + width).moved(*self.box[:2]))
            return colour.with_profile(_image(samples), profile)

        has_faithful = self.upscaler.invents(0) != self.upscaler.invents(self.texture)
        region = self.size.region.moved(*source.picture[:2]) if self.size.region else source.picture
        with (
            Canvas(folder, (region.height, region.width, source.channels), page.format) as original,
            Page(reading.pages(self.target)[0]).pixels(folder) as (result, result_profile),
        ):
            for part, samples in source.parts(region):
                original[part.slices(region)] = samples
            with original.image() as before, result.image() as after:
                before, after = colour.with_profile(before, profile), colour.with_profile(after, result_profile)
                compare.write(self.target, before, after, faithful if has_faithful else None, self.record)

    @contextmanager
    def _painted(
        self, page: Page, rendering: Rendering, channels: int, format: str, report: Report
    ) -> Iterator[pyvips.Image]:
        with Canvas(self.target.parent, (self.box.height, self.box.width, channels), format) as canvas:
            done = 0
            with closing(rendering.tiles(self.box)) as tiles:
                for tile, samples in tiles:
                    canvas[tile.slices(self.box)] = samples
                    done += tile.area
                    report(done / self.box.area * (1 - ENCODING_SHARE))
            dpi = self.size.dpi
            across, down = (dpi / 25.4 if dpi else per_mm * self.upscaler.scale for per_mm in page.resolution)
            with canvas.image() as image:
                yield image.copy(xres=across, yres=down)


def _encoding(report: Report) -> Report:
    return lambda share: report(1 - ENCODING_SHARE * (1 - share))


def _image(samples: Samples) -> pyvips.Image:
    spaces = ("grey16", "rgb16") if samples.dtype == "uint16" else ("b-w", "srgb")
    return pyvips.Image.new_from_array(samples, interpretation=spaces[samples.shape[2] > 2])


@cache
def _version() -> str:
    return version("cldiff")
