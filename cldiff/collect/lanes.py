"""Getting the images of a source side by side, each in the way that its record says."""

import functools
import hashlib
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from cldiff.collect.addresses import origin
from cldiff.collect.client import Client
from cldiff.collect.drawing import landscape
from cldiff.collect.iiif.image import download
from cldiff.collect.pictures import store, verify
from cldiff.collect.records import (
    PATIENCE,
    Blocked,
    Failed,
    Missing,
    OverLimit,
    ProgressLog,
    Record,
    Skipped,
    Unusable,
    read_rows,
)
from cldiff.collect.settings import CollectSettings, Iiif, Source
from cldiff.collect.sources.archive import extract, open_archive
from cldiff.files import sha256

LANES = 8
MANY_SITES = ("baidu", "gallery")
"""Their images lie on unrelated sites, so a block stops that site alone."""


def stamp_of(record: Record) -> str:
    """Changes when the record names another image."""
    where = record.location if record.via != "file" else ""
    return hashlib.sha256(repr((record.via, where, record.member, record.version)).encode()).hexdigest()[:16]


def obtain(record: Record, source: Source, client: Client, archives: Callable[[str], ZipFile], scratch: Path) -> Path:
    """A sound file of a record's image, which may lie in `scratch`."""
    path = scratch / "image.png"
    try:
        if record.via == "http":
            return client.picture(record.location, record.version)
        if record.via == "iiif" and isinstance(source, Iiif):
            return download(record.location, source, client, scratch)
    except (Missing, OverLimit):
        if not record.fallback:
            raise
        return client.picture(record.fallback, record.version)
    if record.via == "drawing":
        landscape(*map(int, record.location.split("/"))).save(path, compress_level=1)
        return path
    if record.via == "file":
        path = Path(record.location)
    elif record.via == "zip":
        extract(archives(record.location), record.member, path, client.settings)
    else:
        raise Unusable("listed when the source was of another kind")
    verify(path, client.settings)
    return path


class Lanes:
    """Gets images in lanes: one for each host, or for each core where the images are on this machine."""

    def __init__(
        self,
        source: Source,
        settings: CollectSettings,
        out: Path,
        cache: Path,
        report: Callable[[str], None],
        total: int,
    ) -> None:
        self.source, self.settings, self.out, self.cache, self.total = source, settings, out, cache, total
        self.report, self.progress = report, ProgressLog(report)
        self.earlier: dict[str, dict[str, Any]] = {
            row["id"]: row for row in read_rows(out / "index.jsonl") if (out / row["file"]).exists()
        }
        self.stamped = {row["stamp"]: row for row in self.earlier.values()}
        self.results: dict[str, str | Skipped] = {}
        self.failures: dict[str, str] = {}
        self.stopped = threading.Event()

    def run(self, records: list[Record]) -> None:
        lanes: dict[object, list[Record]] = defaultdict(list)
        for number, record in enumerate(records):
            lane: object = number % (os.cpu_count() or 1)
            with suppress(Unusable):
                lane = origin(record.location)
            lanes[lane].append(record)
        self.cache.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(LANES) as pool:
            try:
                for future in as_completed([pool.submit(self._work, lane) for lane in lanes.values()]):
                    future.result()
            finally:
                self.stopped.set()

    def _work(self, records: list[Record]) -> None:
        failures = 0
        with ExitStack() as stack:
            client = stack.enter_context(closing(Client(self.source, self.settings, self.cache, self.report)))
            client.transport.pacer.stopped = self.stopped
            archives = functools.cache(lambda location: stack.enter_context(open_archive(location, client)))
            for record in records:
                if self.stopped.is_set() or failures == PATIENCE:
                    return
                try:
                    self.results[record.id] = self._unchanged(record, client) or self._store(record, client, archives)
                    failures = 0
                except Unusable as error:
                    self.results[record.id] = Skipped(record.id, str(error))
                except Failed as error:
                    self.results[record.id] = Skipped(record.id, str(error))
                    self.failures[record.id] = str(error)
                    failures = PATIENCE if isinstance(error, Blocked) else failures + 1
                    if type(error) is Blocked and self.source.kind not in MANY_SITES:
                        self.stopped.set()
                except InterruptedError:
                    return
                self.progress(f"{len(self.results)} of {self.total} images")

    def _unchanged(self, record: Record, client: Client) -> str | None:
        """The stored file, unless the client has a copy of its own that may be due for a check."""
        before = self.stamped.get(stamp_of(record))
        if record.version and record.fallback:  # The other copy of this very version serves as well.
            before = before or self.stamped.get(stamp_of(replace(record, location=record.fallback)))
        if not before or client.has(record.location, record.version):
            return None
        return before["file"] if sha256(self.out / before["file"]) == before["sha256"] else None

    def _store(self, record: Record, client: Client, archives: Callable[[str], ZipFile]) -> str:
        if stamp_of(record) in self.stamped:  # What is stored is at least as good.
            record = replace(record, fallback="")
        with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
            return store(obtain(record, self.source, client, archives, Path(scratch)), self.out, self.settings)
