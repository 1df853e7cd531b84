"""Many inputs: what to refuse, skip and make, and carrying on past a file that fails."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

from cldiff import files
from cldiff.errors import CLDiffError
from cldiff.images import reading
from cldiff.images.reading import FAULTS, Page, Place
from cldiff.images.whole import is_whole
from cldiff.images.writing import Encoding
from cldiff.upscale import faults, naming, outputs, record, uncertainty
from cldiff.upscale.job import Options, Report, UpscaleJob
from cldiff.upscale.pages import compare, iiif
from cldiff.upscale.upscaler import Upscaler


class FileStatus(NamedTuple):
    kind: Literal["made", "skipped", "failed", "remark"]
    path: Path
    text: str

    def __str__(self) -> str:
        return naming.printable(f"{self.path}: {self.text}")


class UpscaleBatch:
    def __init__(
        self, upscaler: Upscaler, inputs: Sequence[Path], out: Path, options: Options, started: float | None = None
    ) -> None:
        """A file that is written after the time `started`, by default now, belongs to another command."""
        self.upscaler, self.out, self.options, self.started = upscaler, out, options, started or time.time()
        upscaler.resolve(options.texture, options.seed)
        self.single = naming.file_format(out, options.format)
        self.format = self.single or options.format
        if self.single and (len(inputs) > 1 or inputs[0].is_dir()):
            raise CLDiffError(f"{out} names one file; for a folder or several files, OUT must be a folder")
        if options.quality and self.format in (None, "png", "tiff"):
            raise CLDiffError("--quality is for the formats jpeg, webp, pyramid and iiif; the others are lossless")
        if options.compare and self.format == "iiif":
            raise CLDiffError("--compare needs a result that is one file, which IIIF tiles are not")
        if options.iiif_url is not None and not re.fullmatch(r"https?://[^/?#\s]+[^?#]*", options.iiif_url):
            raise CLDiffError(f"--iiif-url must be like https://museum.example/iiif, not {options.iiif_url!r}")
        if options.uncertainty and not upscaler.has_uncertainty:
            raise CLDiffError(f"--uncertainty: {uncertainty.UNKNOWN}")
        self.found = naming.find(inputs, out)
        if not self.found.images and not self.found.unreadable:
            raise CLDiffError(f"there are no images in {', '.join(map(str, inputs))}")
        # Files are known by inode, which sees through links and through file systems that ignore case.
        self.inputs = {_identity(path) for path in self.found.images} - {None}
        self.results: set[tuple[int, int] | None] = set()
        self.swept: set[Path] = set()
        self.invented: set[str] = set()
        """Keys of `record.INVENTED`, for the results so far."""

    def run(self, report: Report) -> Iterator[FileStatus]:
        """Every refusal that a header allows comes before any work."""
        yield from (_failure(Path(error.filename), error) for error in self.found.unreadable)
        jobs: list[UpscaleJob] = []
        for path, place in self.found.images.items():
            try:
                yield from self._plan(path, place, jobs)
            except FAULTS as error:
                yield _failure(path, error)
        total, done = sum(job.box.area for job in jobs), 0

        def advance(share: float) -> None:
            report((done + share * job.box.area) / total)

        for job in jobs:
            try:
                yield from self.make(job, advance)
            except FAULTS as error:
                yield _failure(job.place.path, error)
            advance(1)
            done += job.box.area

    def job(self, place: Place, relative: Path, number: int | None = None) -> UpscaleJob:
        page, label = Page(place), self.options.size.label(self.upscaler.scale)
        format = self.format or ("tiff" if page.kind == "tiff" else "png")
        target = self.out if self.single else self.out / naming.result_name(relative, number, label, format)
        below = target.relative_to(self.out.parent if self.single else self.out)
        host = quote(os.fsencode(self.options.iiif_url or iiif.LOCAL), "%:/@[]!$&()*+,;=").rstrip("/")
        address = f"{host}/{quote(os.fsencode(below.as_posix()))}"
        if target.parent not in self.swept:
            files.sweep(target.parent)
            self.swept.add(target.parent)
        return UpscaleJob(self.upscaler, page, target, Encoding(format, self.options.quality), self.options, address)

    def make(self, job: UpscaleJob, report: Report) -> list[FileStatus]:
        with files.claim(job.target):
            missing = self._missing(job)  # Another command may have run since this one planned.
            remarks = outputs.write(job, missing, report) if missing else []
            if job.target in missing and self.format == "iiif" and not (self.options.iiif_url or self.invented):
                remarks.append(iiif.NO_ADDRESS)
            return [self._finish(job, missing), *(FileStatus("remark", job.place.path, text) for text in remarks)]

    def _plan(self, path: Path, relative: Path, jobs: list[UpscaleJob]) -> Iterator[FileStatus]:
        places = reading.pages(path)
        if self.single and len(places) > 1:
            raise CLDiffError(f"it has {len(places)} pages; give a folder as OUT, to get a file for each")
        for number, place in enumerate(places, 1):
            try:
                job = self.job(place, relative, number if len(places) > 1 else None)
                if self._missing(job):
                    jobs.append(job)
                else:
                    yield self._finish(job, [])
            except FAULTS as error:
                yield _failure(path, error, f"page {number}: " * (len(places) > 1))

    def _finish(self, job: UpscaleJob, made: list[Path]) -> FileStatus:
        self.results |= {_identity(path) for path in job.images}
        self.invented.add(job.invented)
        listed = f"made {' and '.join(map(str, made))}" if made else ""
        if job.target in made:
            return FileStatus("made", job.place.path, listed)
        if self.format == "iiif" and self.options.iiif_url:
            iiif.publish(job.target, job.address, job.record(job.target))
        return FileStatus("skipped", job.place.path, f"{job.target} is finished{'; ' * bool(made)}{listed}")

    def _missing(self, job: UpscaleJob) -> list[Path]:
        """The job's files that are not finished. Raises if something is in the way that may not be replaced."""
        if job.comparison and job.comparison.exists() and not compare.is_page(job.comparison):
            self._check_replaceable(job.comparison, "exists")
        missing = [path for path in job.images if not (path.exists() and self._is_finished(path, job.record(path)))]
        if job.comparison and (job.target in missing or not compare.is_page(job.comparison, job.target)):
            missing.append(job.comparison)
        return missing

    def _is_finished(self, path: Path, wanted: dict[str, str]) -> bool:
        stored = record.read(path)
        changed = record.differences(stored, wanted)
        if not changed and not path.is_dir():
            return is_whole(path)
        if not changed and iiif.is_whole(path):
            return True
        if path.is_dir() and not (stored and wanted["Encoding"].startswith("iiif")):
            raise CLDiffError(f"{path} is a folder, and not one of CLDiff's")
        if path.is_dir() and any(each.resolve().is_relative_to(path.resolve()) for each in self.found.images):
            raise CLDiffError(f"{path} holds an input, which is never overwritten")
        reason = f"was made with another {' and '.join(changed)}" if changed else "lacks some of a whole site's files"
        if "source" in changed:
            reason = "was made from another file, or from this one before it changed"
        self._check_replaceable(path, reason if stored else "exists")
        return False

    def _check_replaceable(self, path: Path, reason: str) -> None:
        if _identity(path) in self.inputs:
            raise CLDiffError(f"{path} is an input, which is never overwritten")
        if _identity(path) in self.results:
            raise CLDiffError(f"{path} is already the result of another input; rename one of the two")
        if not self.options.overwrite:
            raise CLDiffError(f"{path} {reason}; pass --overwrite to replace it")
        if self.started < path.stat().st_mtime <= time.time():
            raise CLDiffError(f"another command wrote {path} while this one ran; run this one again to replace it")


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _failure(path: Path, error: Exception, prefix: str = "") -> FileStatus:
    return FileStatus("failed", path, prefix + faults.cause(error, path))
