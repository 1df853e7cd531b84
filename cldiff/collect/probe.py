"""A trial of each source: one work, one image, and nothing stored."""

import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from cldiff.collect.client import MALFORMED, WAITS, Client
from cldiff.collect.crawl import find, shortfall
from cldiff.collect.lanes import obtain
from cldiff.collect.pictures import header
from cldiff.collect.records import Failed, Record, Skipped
from cldiff.collect.settings import CollectSettings, Source
from cldiff.collect.sources.archive import open_archive
from cldiff.errors import CLDiffError

LONGEST_WAIT = 10


@dataclass
class Probe:
    record: Record | None = None
    image: str = ""
    """Its size and format."""
    problem: str | None = None
    notes: list[str] = field(default_factory=list)


def probe_all(
    sources: Mapping[str, Source], settings: CollectSettings, cache: Path, seconds: float
) -> Iterator[tuple[str, Probe]]:
    """Side by side. Nothing is retried, or taken from `cache` or left there, but the waits that it records bind."""
    hurried = replace(settings, retries=0, longest_wait=min(settings.longest_wait, LONGEST_WAIT))
    stopped = threading.Event()
    timer = threading.Timer(seconds, stopped.set)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(sources)) as pool:
        if (cache / WAITS).exists():
            shutil.copytree(cache / WAITS, scratch / WAITS)
        try:
            timer.start()
            yield from pool.map(
                lambda name: (name, _probe(name, sources[name], hurried, Path(scratch), stopped)), sources
            )
        finally:
            timer.cancel()
            stopped.set()


def _probe(name: str, source: Source, settings: CollectSettings, cache: Path, stopped: threading.Event) -> Probe:
    found = Probe()
    with ExitStack() as stack:
        client = stack.enter_context(closing(Client(source, settings, cache, found.notes.append)))
        client.transport.pacer.stopped = stopped
        scratch = Path(tempfile.mkdtemp(dir=cache))
        try:
            found.record = _first(name, source, client)
            path = obtain(
                found.record, source, client, lambda at: stack.enter_context(open_archive(at, client)), scratch
            )
            page = header(path, settings)
            found.image = f"{page.width} x {page.height} px, {page.kind.upper()}, {path.stat().st_size / 1e6:.2f} MB"
        except InterruptedError:
            found.problem = f"time ran out while {'fetching the image' if found.record else 'listing'}; see --seconds"
        except (CLDiffError, OSError, *MALFORMED) as error:
            found.problem = repr(error) if isinstance(error, MALFORMED) else str(error)
    return found


def _first(name: str, source: Source, client: Client) -> Record:
    skipped: dict[str, Skipped] = {}
    for item in find(name, source, client):
        if isinstance(item, Record):
            return item
        skipped[item.id] = item
        if item.kind == "failed":
            client.report(f"{item.id}: {item.reason}")
    raise Failed(shortfall(source, False, skipped))
