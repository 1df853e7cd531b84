"""Why a file failed, in a line."""

import os
from pathlib import Path

import pyvips

from cldiff.images import reading


def cause(error: Exception, path: Path | None = None) -> str:
    """Given the input's `path`, a fault in another file names that file's folder."""
    if isinstance(error, pyvips.Error):
        return f"the result was not written: {reading.explain(error)}"
    if isinstance(error, OSError) and error.strerror:
        other = path and Path(os.fsdecode(error.filename or path))  # Often a temporary file, whose name would not help.
        return f"{error.strerror} (in {other.parent})" if other and other != path else error.strerror
    return str(error)
