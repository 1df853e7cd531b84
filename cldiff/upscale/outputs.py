"""Writing a job's files: the result, its uncertainty map and its comparison page."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyvips

from cldiff.errors import CLDiffError
from cldiff.images import colour, reading, xmp
from cldiff.images.canvas import Canvas
from cldiff.images.metadata import Metadata
from cldiff.images.reading import Page
from cldiff.images.writing import raw_size
from cldiff.upscale import uncertainty
from cldiff.upscale.channels import Source
from cldiff.upscale.job import Report, UpscaleJob
from cldiff.upscale.pages import compare, iiif
from cldiff.upscale.rendering import Rendering
from cldiff.upscale.tiles import Box

RENDERING = 0.95
"""Roughly, of an image's time. The rest is encoding."""


def write(job: UpscaleJob, files: Sequence[Path], report: Report) -> list[str]:
    """Write those of the job's files that are named, and give remarks on the input."""
    page, folder = Page(job.place), job.target.parent
    needed, free = 2 * raw_size(job.box.area, page.bands, page.format), shutil.disk_usage(folder).free
    if needed > free:
        raise CLDiffError(
            f"it needs up to {needed / 1e6:,.0f} MB of disk in {folder}, and {free / 1e6:,.0f} MB is free"
        )
    with page.pixels(folder, lazy=bool(job.size.region)) as (pixels, profile):
        writer = _Writer(job, page, Source(pixels, page.lead), profile)
        writer.check()
        writers = {job.target: writer.result, job.map: writer.map, job.comparison: writer.comparison}
        for done, path in enumerate(files):
            writers[path](path, _between(report, done / len(files), (done + 1) / len(files)))
    remarks = {
        "its ICC profile is damaged or does not fit its channels, and was left off": page.profile and not profile,
        "its extended XMP, the part beyond JPEG's 64 kB, was left off": b"HasExtendedXMP" in page.metadata.xmp,
    }
    return [remark for remark, applies in remarks.items() if applies]


@dataclass(frozen=True)
class _Writer:
    job: UpscaleJob
    page: Page
    source: Source
    profile: bytes

    @property
    def region(self) -> Box:
        picture, region = self.source.picture, self.job.size.region
        return region.moved(picture.top, picture.left) if region else picture

    def check(self) -> None:
        """What only the pixels can tell, before the model runs."""
        alphas = (part[..., -1].min() for _, part in self.source.parts(self.region))
        if self.job.encoding.uses_jpeg and self.source.has_alpha and min(alphas) < self.source.peak:
            raise CLDiffError("it has transparency, which JPEG compression cannot hold; write a PNG or a lossless TIFF")

    def result(self, path: Path, report: Report) -> None:
        job, record, encoding = self.job, self.job.record(path), _between(report, RENDERING, 1)
        rendering = job.upscaler.render(self.source, texture=job.texture, seed=job.seed)
        packet = xmp.renew(self.page.metadata.xmp, record, generative=job.invented == "texture")
        with self._rendered(rendering, self.source.channels, self.page.format, report) as image:
            image, quality = colour.with_profile(image, self.profile), job.encoding.quality
            if job.encoding.format == "iiif":
                iiif.write(image, path, packet, record, address=job.address, quality=quality, report=encoding)
            else:
                job.encoding.save(image, self.page.metadata, packet, path, encoding)

    def map(self, path: Path, report: Report) -> None:
        rendering = self.job.upscaler.render_uncertainty(self.source).then(uncertainty.colours)
        packet = xmp.renew(b"", self.job.record(path))
        with self._rendered(rendering, 3, "uchar", report) as image:
            self.job.map_encoding.save(image, Metadata(), packet, path, _between(report, RENDERING, 1))

    def comparison(self, _: Path, report: Report) -> None:
        job, region, folder = self.job, self.region, self.job.target.parent
        plain = job.upscaler.render(self.source, texture=0)

        def faithful(left: int, top: int, width: int, height: int) -> pyvips.Image:
            box = Box(top, left, top + height, left + width).moved(job.box.top, job.box.left)
            report(0)  # A chance to cancel.
            samples = plain.read(box)
            spaces = ("grey16", "rgb16") if samples.dtype == "uint16" else ("b-w", "srgb")
            image = pyvips.Image.new_from_array(samples, interpretation=spaces[samples.shape[2] > 2])
            return colour.with_profile(image, self.profile)

        differs = job.upscaler.invents(0) != job.upscaler.invents(job.texture)
        with (
            Canvas(folder, (region.height, region.width, self.source.channels), self.page.format) as original,
            Page(reading.pages(job.target)[0]).pixels(folder) as (result, profile),
        ):
            for part, samples in self.source.parts(region):
                original[part.slices(region)] = samples
            with original.image() as before, result.image() as after:
                before, after = colour.with_profile(before, self.profile), colour.with_profile(after, profile)
                compare.write(job.target, before, after, faithful if differs else None, job.record(job.target))

    @contextmanager
    def _rendered(self, rendering: Rendering, channels: int, format: str, report: Report) -> Iterator[pyvips.Image]:
        box, dpi, done = self.job.box, self.job.size.dpi, 0
        across, down = (dpi / 25.4 if dpi else per_mm * self.job.upscaler.scale for per_mm in self.page.resolution)
        with Canvas(self.job.target.parent, (box.height, box.width, channels), format) as canvas:
            with closing(rendering.tiles(box)) as tiles:
                for tile, samples in tiles:
                    canvas[tile.slices(box)] = samples
                    done += tile.area
                    report(RENDERING * done / box.area)
            with canvas.image() as image:
                yield image.copy(xres=across, yres=down)


def _between(report: Report, start: float, end: float) -> Report:
    return lambda share: report(start + share * (end - start))
