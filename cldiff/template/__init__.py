"""The files that a workspace takes from the package."""

import re
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER if (FOLDER / "dvc.yaml").exists() else FOLDER.parents[1]
"""A wheel carries the repository's own files in this folder; in a checkout they are at its root."""


def original(name: str) -> Path:
    """The package's copy of a file of the workspace. A wheel writes `.x` as `dot.x`."""
    return ROOT / (re.sub(r"(^|/)\.", r"\1dot.", name) if ROOT == FOLDER else name)
