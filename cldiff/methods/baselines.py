"""Superseded by `cldiff.methods.load`."""

from pathlib import Path

import torch

from cldiff.methods import BUILT_IN, load
from cldiff.methods.method import Method

__all__ = ["BUILT_IN", "built_in", "from_checkpoint"]


def built_in(name: str, scale: int) -> Method:
    return load(name, scale)


def from_checkpoint(path: Path) -> Method:
    return load(path, precision=torch.float32)
