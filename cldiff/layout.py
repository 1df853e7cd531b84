"""Where things lie, relative to the workspace. dvc.yaml names the same folders."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PARAMS = Path("params.yaml")
INPUTS = Path("data/inputs")
RECORDS = Path("data/records")
ORIGINALS = Path("data/originals")
WORKS = Path("data/works")
SPLITS = Path("data/splits.jsonl")
TILES = Path("data/tiles")
PAIRS = Path("data/pairs")
MODELS = Path("data/models")
SCORES = Path("data/scores")
METRICS = Path("data/metrics")
PLOTS = Path("data/plots")
REPORT = Path("data/report")
WEIGHTS = "weights.safetensors"


def scaled(name: str, scale: int) -> str:
    """The name of a model's folder, and of a method's scores."""
    return f"{name}-x{scale}"


def pairs(scale: int) -> Path:
    return PAIRS / f"x{scale}"


def shipped(scale: int) -> Path:
    return PACKAGE / "weights" / f"x{scale}.safetensors"


def root() -> Path:
    """The lasting workspace, also when `dvc exp run --temp` runs a stage in a copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def scratch(*parts: str) -> Path:
    """What outlives a stage yet is not DVC's: download caches, checkpoints, locks and Prefect's database."""
    return root().joinpath(".cldiff", *parts)
