"""Windows of a file by GDAL, which has the whole of libtiff and OpenJPEG, where the bundled libvips lacks codecs."""

import logging
import re
import tempfile
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cldiff.images import faults
from cldiff.images.pixels import Samples

SETTINGS = {
    "GDAL_CACHEMAX": 2**26,
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",  # No other file has a say.
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_NUM_THREADS": "1",  # Other threads would print their complaints, and not raise them.
    "OPJ_NUM_THREADS": "ALL_CPUS",
    "GTIFF_IGNORE_READ_ERRORS": "NO",
    "CONVERT_YCBCR_TO_RGB": "YES",
}
LOST_DATA = re.compile(
    "corrupt|premature|bad code|length mismatch|discarding|terminating|not enough data|improper jpeg", re.IGNORECASE
)
"""Warnings by which libtiff and libjpeg say that they paint what they could not decode."""


class _Warnings(logging.Handler):
    """rasterio logs GDAL's warnings. This keeps those of the calling thread."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.local = threading.local()

    def emit(self, record: logging.LogRecord) -> None:
        getattr(self.local, "heard", []).append(record.getMessage())


_warnings, _log = _Warnings(), logging.getLogger("rasterio")
_log.addHandler(_warnings)
_log.setLevel(logging.WARNING)
_log.propagate = False


@contextmanager
def dataset(path: Path, driver: str, prefix: str = "", **options: object) -> Iterator[Any]:
    """A rasterio dataset. `prefix` is GDAL's way to name a part of a file."""
    import rasterio

    with ExitStack() as stack:
        name = path.absolute()
        if str(name).encode(errors="replace").decode() != str(name):  # rasterio takes only UTF-8.
            name = Path(stack.enter_context(tempfile.TemporaryDirectory()), "image")
            name.symlink_to(path.absolute())
        warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
        with _calling():
            opened = rasterio.open(f"{prefix}{name}", driver=driver, **options)
        stack.callback(opened.close)
        yield opened


def window(opened: Any, channels: Sequence[int], rows: slice, columns: slice) -> Samples:
    """`channels` count from 0."""
    if rows.stop > opened.height or columns.stop > opened.width or max(channels) >= opened.count:
        raise faults.damaged("its header contradicts its data")
    samples = np.empty((rows.stop - rows.start, columns.stop - columns.start, len(channels)), opened.dtypes[0])
    box = (rows.start, rows.stop), (columns.start, columns.stop)
    with _calling() as heard:
        opened.read([channel + 1 for channel in channels], out=samples.transpose(2, 0, 1), window=box)
    for warning in filter(LOST_DATA.search, heard):
        raise faults.damaged(_plain(warning))
    return samples


@contextmanager
def _calling() -> Iterator[list[str]]:
    import rasterio
    from rasterio.session import DummySession

    _warnings.local.heard = []
    try:
        with rasterio.Env(session=DummySession(), **SETTINGS):
            yield _warnings.local.heard
    except (rasterio.errors.RasterioError, UnicodeDecodeError) as error:
        first: BaseException = error
        while first.__cause__:
            first = first.__cause__
        raise faults.from_complaint(_plain(str(first))) from error


def _plain(complaint: str) -> str:
    """Without the names of the file and of the function, which come first."""
    return re.sub(r".*([/\\]\S*'|\S{3}:(?!\d))", "", complaint, flags=re.DOTALL).strip()
