"""One picture's way from its input file to its result."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cldiff.errors import CLDiffError
from cldiff.images import colour, xmp
from cldiff.images.canvas import Canvas, pull
from cldiff.images.reading import Page, Place
from cldiff.images.writing import Encoding, raw_size
from cldiff.upscale import channels
from cldiff.upscale.upscaler import Upscaler

ENCODING_SHARE = 0.05
"""Roughly, of a job's time."""


@dataclass(frozen=True)
class Job:
    place: Place
    target: Path
    encoding: Encoding
    pixels: int


def run(
    job: Job, upscaler: Upscaler, texture: float, seed: int, record: dict[str, str], report: Callable[[float], None]
) -> list[str]:
    """Write the result, and give remarks on it. `report` gets the share done."""
    page, scale, folder = Page(job.place), upscaler.scale, job.target.parent
    folder.mkdir(parents=True, exist_ok=True)
    needed, free = 2 * raw_size(job.pixels * scale**2, page.bands, page.format), shutil.disk_usage(folder).free
    if needed > free:
        raise CLDiffError(
            f"it needs up to {needed / 1e6:,.0f} MB of disk in {folder}, and {free / 1e6:,.0f} MB is free"
        )
    with page.pixels(folder) as (source, profile):
        height, width, bands = source.shape
        if job.encoding.uses_jpeg and channels.has_alpha(bands) and not _is_opaque(source):
            raise CLDiffError("it has transparency, which JPEG compression cannot hold; write a PNG or a lossless TIFF")
        with Canvas(folder, (height * scale, width * scale, bands), source.format) as target:
            done = 0.0
            for share in upscaler.stream(source, target, texture=texture, seed=seed):
                done += share
                report(done * (1 - ENCODING_SHARE))
            with target.image() as image:
                (left, top), (across, down) = page.lead, page.resolution
                image = image.crop(left * scale, top * scale, page.width * scale, page.height * scale)
                image = colour.with_profile(image.copy(xres=across * scale, yres=down * scale), profile)
                packet = xmp.renew(page.metadata.xmp, record)
                pull(
                    image,
                    lambda pixels: job.encoding.save(pixels, page.metadata, packet, job.target),
                    lambda share: report(1 - ENCODING_SHARE * (1 - share)),
                )
    remarks = {
        "its ICC profile is damaged or does not fit its channels, and was left off": page.profile and not profile,
        "its extended XMP, the part beyond JPEG's 64 kB, was left off": b"HasExtendedXMP" in page.metadata.xmp,
    }
    return [remark for remark, applies in remarks.items() if applies]


def _is_opaque(canvas: Canvas) -> bool:
    with canvas.image() as image:
        return bool(image[-1].min() >= channels.peak(canvas.dtype))
