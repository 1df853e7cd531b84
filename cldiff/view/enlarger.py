"""What the viewer asks of the model. It is the only part that imports torch."""

import os
import shlex
import subprocess
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cldiff.errors import CLDiffError
from cldiff.upscale import record, uncertainty
from cldiff.upscale.batch import FileStatus, UpscaleBatch
from cldiff.upscale.channels import Source
from cldiff.upscale.job import Options, Report
from cldiff.upscale.naming import printable
from cldiff.upscale.pages.rendering import as_image
from cldiff.upscale.sizes import Size, number_text, scaled
from cldiff.upscale.tiles import Box
from cldiff.upscale.upscaler import Upscaler
from cldiff.view.library import Entry
from cldiff.view.picture import Picture, encoded, shown
from cldiff.view.queries import PieceQuery, SaveQuery

MAX_PIECE = 4_000_000
"""Pixels of the result. The page asks for less than half as many."""


class Plan(NamedTuple):
    width: int
    height: int
    scale: float
    command: str
    run: Callable[[Report], list[FileStatus]]


class Enlarger:
    def __init__(self, upscaler: Upscaler, **options: str | None) -> None:
        """`options` are those with which the command would load the same upscaler."""
        self.upscaler, self.options, self.has_uncertainty = upscaler, options, upscaler.has_uncertainty
        self._sources = WeakKeyDictionary[Picture, Source]()

    def describe(self, picture: Picture) -> dict[str, Any]:
        upscaler, packet = self.upscaler, picture.page.metadata.xmp
        return {
            "scale": upscaler.scale,
            "texture": upscaler.resolve(None, 0)[0],
            "uncertainty": self.has_uncertainty,
            "legend": uncertainty.overlay(np.linspace(0, max(uncertainty.TINTS) / 255, 25)[None])[0].tolist(),
            "invented": [record.invented(upscaler.invents(texture), packet) for texture in (0, 1)],
        }

    def result(self, picture: Picture, query: PieceQuery) -> bytes:
        rendering = self.upscaler.at(query.scale).render(self._source(picture), texture=query.texture)
        return encoded(shown(rendering.read(_box(picture, query)), picture.profile))

    def uncertainty(self, picture: Picture, query: PieceQuery) -> bytes:
        band = self.upscaler.at(query.scale).render_uncertainty(self._source(picture)).read(_box(picture, query))
        overlay = as_image(uncertainty.overlay(band))
        if query.shrink > 1:
            overlay = overlay.premultiply().shrink(query.shrink, query.shrink, ceil=True).unpremultiply().cast("uchar")
        return encoded(overlay)

    def plan(self, entry: Entry, picture: Picture, query: SaveQuery, folder: Path) -> Plan:
        """Refuses whatever `cldiff upscale` would before it starts."""
        size = Size.parse(query.scale, query.width, query.height, query.dpi, query.region)
        options = Options(
            size, query.texture, format=query.format, compare=query.compare, uncertainty=query.uncertainty
        )
        batch = UpscaleBatch(self.upscaler, [entry.path], folder, options)
        job = batch.job(picture.page.place, Path(printable(entry.path.name)), picture.page.place.page)
        source = f".{os.sep}{entry.path.name}" if entry.dropped else str(entry.path)
        out = job.target.name if picture.pages == 1 else "."  # The command takes every page of a file.
        command = _command(source, out, query.model_dump() | self.options)
        return Plan(job.box.width, job.box.height, job.upscaler.scale, command, partial(batch.make, job))

    def _source(self, picture: Picture) -> Source:
        if picture not in self._sources:
            self._sources[picture] = Source(picture.source, picture.page.lead)
        return self._sources[picture]


def _box(picture: Picture, query: PieceQuery) -> Box:
    """Rounded edge by edge, so that neighbouring pieces meet."""
    size = Size.parse(query.scale, region=query.region)
    size.of(picture.page.width, picture.page.height, query.scale)
    box = Box(*(scaled(edge, query.scale) for edge in size.region or ()))
    if box.area > MAX_PIECE:
        raise CLDiffError(f"a piece may have {MAX_PIECE:,} pixels at most")
    return box


def _command(source: str, out: str, options: Mapping[str, Any]) -> str:
    words = ["cldiff", "upscale", source, "-o", out]
    for name, value in options.items():
        if value is True:
            words.append(f"--{name}")
        elif value is not None and value is not False:
            words += [f"--{name}", number_text(value) if isinstance(value, float) else value]
    return printable(subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words))
