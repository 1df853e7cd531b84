"""Many inputs: what to refuse, skip and make, and carrying on past a file that fails."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

import pyvips

from cldiff.errors import CLDiffError
from cldiff.files import sha256
from cldiff.images import reading
from cldiff.images.reading import FAULTS, Page, Place
from cldiff.images.writing import Encoding
from cldiff.upscale import compare, job, naming, record
from cldiff.upscale.job import Job
from cldiff.upscale.upscaler import Upscaler


@dataclass(frozen=True)
class Options:
    texture: float | None = None
    seed: int = 0
    format: str | None = None
    quality: int | None = None
    iiif_url: str = ""
    compare: bool = False
    overwrite: bool = False


class Outcome(NamedTuple):
    kind: Literal["made", "skipped", "failed", "remark"]
    path: Path
    text: str

    def __str__(self) -> str:
        return naming.printable(f"{self.path}: {self.text}")


class Batch:
    def __init__(self, upscaler: Upscaler, inputs: Sequence[Path], out: Path, options: Options) -> None:
        self.upscaler, self.out, self.options = upscaler, out, options
        self.texture, self.seed = upscaler.settle(options.texture, options.seed)
        self.single = naming.file_format(out, options.format)
        self.format = self.single or options.format
        if self.single and (len(inputs) > 1 or inputs[0].is_dir()):
            raise CLDiffError(f"{out} names one file; for a folder or several files, OUT must be a folder")
        if options.quality and self.format in (None, "png", "tiff"):
            raise CLDiffError("--quality is for the formats jpeg, webp, pyramid and iiif; the others are lossless")
        if options.compare and self.format == "iiif":
            raise CLDiffError("--compare needs a result that is one file, which IIIF tiles are not")
        self.found = naming.find(inputs, out)
        if not self.found.images and not self.found.unreadable:
            raise CLDiffError(f"there are no images in {', '.join(map(str, inputs))}")
        self.digest = cache(sha256)
        # Files are known by inode, which sees through links and through file systems that ignore case.
        self.inputs = {_identity(path) for path in self.found.images} - {None}
        self.results: set[tuple[int, int] | None] = set()

    def run(self, report: Callable[[float], None]) -> Iterator[Outcome]:
        """Every refusal that a header allows comes before any work. `report` gets the share of the work done."""
        yield from (_failure(Path(error.filename), error) for error in self.found.unreadable)
        jobs: list[Job] = []
        for path, place in self.found.images.items():
            try:
                yield from self._plan(path, place, jobs)
            except FAULTS as error:
                yield _failure(path, error)
        total, done = sum(each.pixels for each in jobs), 0

        def advance(share: float) -> None:
            report((done + share * each.pixels) / total)

        for each in jobs:
            try:
                yield from self._make(each, advance)
            except FAULTS as error:
                yield _failure(each.place.path, error)
            advance(1)
            done += each.pixels

    def _plan(self, path: Path, relative: Path, jobs: list[Job]) -> Iterator[Outcome]:
        places = reading.pages(path)
        if self.single and len(places) > 1:
            raise CLDiffError(f"it has {len(places)} pages; give a folder as OUT, to get a file for each")
        for number, place in enumerate(places, 1):
            try:
                planned = self._job(place, relative, number if len(places) > 1 else None)
                if self._is_finished(planned):
                    self._compare(planned, again=False)
                    yield Outcome("skipped", path, f"{planned.target} is finished")
                else:
                    jobs.append(planned)
            except FAULTS as error:
                yield _failure(path, error, f"page {number}: " * (len(places) > 1))

    def _job(self, place: Place, relative: Path, number: int | None) -> Job:
        page, scale = Page(place), self.upscaler.scale
        page.check()
        format = self.format or ("tiff" if page.kind == "tiff" else "png")
        target = self.out if self.single else self.out / naming.result_name(relative, number, scale, format)
        below = target.relative_to(self.out.parent if self.single else self.out)
        address = f"{self.options.iiif_url.rstrip('/')}/{quote(os.fsencode(below.as_posix()))}"
        encoding = Encoding(format, self.options.quality, address if format == "iiif" else "")
        encoding.check(page, scale)
        return Job(place, target, encoding, page.width * page.height)

    def _make(self, planned: Job, report: Callable[[float], None]) -> Iterator[Outcome]:
        path = planned.place.path
        if self._is_finished(planned):  # By another run, since this one was planned.
            yield Outcome("skipped", path, f"{planned.target} is finished")
            return
        names = {"Source": path.name, "Model": self.upscaler.name}
        made = {key: naming.printable(name) for key, name in names.items()} | self._settings(planned)
        remarks = job.run(planned, self.upscaler, self.texture, self.seed, made, report)
        self.results.add(_identity(planned.target))
        self._compare(planned, again=True)
        yield Outcome("made", path, f"made {planned.target}")
        yield from (Outcome("remark", path, remark) for remark in remarks)

    def _settings(self, planned: Job) -> dict[str, str]:
        """All that decides a result. A model is known by its weights, so moving or renaming them redoes nothing."""
        settings = {
            "RecordFormat": record.FORMAT,
            "SourceDigest": self.digest(planned.place.path),
            "SourcePage": planned.place.number + 1,
            "ModelDigest": self.upscaler.digest or self.upscaler.name,
            "Scale": self.upscaler.scale,
            "Texture": self.texture,
            "Seed": self.seed,
            "Encoding": planned.encoding,
        }
        return {key: naming.printable(value) for key, value in settings.items()}

    def _is_finished(self, planned: Job) -> bool:
        """Whether the result is there already. Raises if something else is, that may not be replaced."""
        target, page = planned.target, compare.page_path(planned.target)
        if self.options.compare and page.exists() and not compare.is_page(page):
            self._check_replaceable(page, "exists")
        if not target.exists():
            return False
        made = record.read(target)
        changed = [key for key, value in self._settings(planned).items() if made.get(key) != value]
        if not changed:
            self.results.add(_identity(target))
            return True
        if target.is_dir() and not (made and planned.encoding.format == "iiif"):
            raise CLDiffError(f"{target} is a folder, and not one of CLDiff's")
        if target.is_dir() and any(path.resolve().is_relative_to(target.resolve()) for path in self.found.images):
            raise CLDiffError(f"{target} holds an input, which is never overwritten")
        reason = "was made from another file, or from this one before it changed"
        if "SourceDigest" not in changed:
            reason = f"was made with another {' and '.join(key.removesuffix('Digest').lower() for key in changed)}"
        self._check_replaceable(target, reason if made else "exists")
        return False

    def _check_replaceable(self, path: Path, reason: str) -> None:
        if _identity(path) in self.inputs:
            raise CLDiffError(f"{path} is an input, which is never overwritten")
        if _identity(path) in self.results:
            raise CLDiffError(f"{path} is already the result of another input; rename one of the two")
        if not self.options.overwrite:
            raise CLDiffError(f"{path} {reason}; pass --overwrite to replace it")

    def _compare(self, planned: Job, *, again: bool) -> None:
        if self.options.compare and (again or not compare.is_page(compare.page_path(planned.target), planned.target)):
            compare.write(planned.place, planned.target, record.read(planned.target))


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _failure(path: Path, error: Exception, prefix: str = "") -> Outcome:
    cause = str(error)
    if isinstance(error, pyvips.Error):
        cause = f"the result was not written: {reading.explain(error)}"
    elif isinstance(error, OSError) and error.strerror:
        other = Path(os.fsdecode(error.filename or path))  # Often a temporary file, whose name would not help.
        cause = error.strerror + f" (in {other.parent})" * (other != path)
    return Outcome("failed", path, prefix + cause)
