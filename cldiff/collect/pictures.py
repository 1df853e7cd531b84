"""The reader's verdict on a file, in a source's terms, and the storing of pictures under their hashes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyvips

from cldiff.collect.records import BadCopy, Failed, OverLimit, Unusable
from cldiff.collect.settings import CollectSettings
from cldiff.errors import CLDiffError
from cldiff.files import atomic, sha256
from cldiff.images import faults, reading

pyvips.cache_set_max(0)  # Each file is read once, so the cache would only hold memory and descriptors.


def header(path: Path, settings: CollectSettings) -> reading.Page:
    with _reading():
        return reading.open_pages(path, settings.max_megapixels * 1e6)[0]


def verify(path: Path, settings: CollectSettings) -> None:
    with _reading():
        reading.verify(path, settings.max_megapixels * 1e6)


def store(path: Path, out: Path, settings: CollectSettings) -> str:
    """Copy a picture into `out` and give its name there."""
    digest = sha256(path)
    stored = out / f"{digest}{header(path, settings).suffix}"
    if not (stored.exists() and sha256(stored) == digest):
        with atomic(stored) as partial:
            shutil.copyfile(path, partial)
    return stored.name


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except faults.TooLarge as error:
        raise OverLimit(f"{error} (collect.max_megapixels)") from None
    except faults.Damaged as error:
        raise BadCopy(str(error)) from None
    except CLDiffError as error:
        raise Unusable(str(error)) from None
    except OSError as error:
        raise Unusable(f"cannot be read: {error.strerror}") from None
    except pyvips.Error as error:  # A fault of this machine, such as a full disk.
        raise Failed(faults.explain(error)) from None
