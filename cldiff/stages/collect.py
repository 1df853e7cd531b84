"""These run in the lasting workspace, where a source's relative path starts even under `dvc exp run --temp`."""

import sys
from collections.abc import Callable
from contextlib import chdir

from cldiff import layout, locks
from cldiff.collect.records import Tally
from cldiff.stages import begin


def crawl(source: str) -> None:
    """List a source's images and their rights."""
    config = begin(source=source)
    from cldiff.collect.crawl import crawl

    cache = layout.scratch("collect")
    with locks.sole_writer(layout.RECORDS / source, keep=True) as folder:
        out = folder.absolute()
        with chdir(layout.root()):
            tally = crawl(source, config.sources[source], config.collect, out, cache, _say(source))
    _tell(source, "listed", tally)


def fetch(source: str) -> None:
    """Download a source's images."""
    config = begin(source=source)
    from cldiff.collect.fetch import fetch

    cache = layout.scratch("collect")
    with locks.sole_writer(layout.ORIGINALS / source, keep=True) as folder:
        records, out = (layout.RECORDS / source).absolute(), folder.absolute()
        with chdir(layout.root()):
            tally = fetch(source, config.sources[source], config.collect, records, out, cache, _say(source))
    _tell(source, "stored", tally)


def _say(source: str) -> Callable[[str], None]:
    return lambda line: print(f"{source}: {line}", flush=True)


def _tell(source: str, verb: str, tally: Tally) -> None:
    print(f"{source}: {tally.images} images {verb}, {tally.skipped} skipped")
    if tally.problem:
        print(f"WARNING: {source} is incomplete: {tally.problem}", file=sys.stderr)
