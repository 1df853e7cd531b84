"""MLflow's store, and the weights that it holds. MLflow itself is imported only when it is asked for something."""

import atexit
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cldiff import telemetry
from cldiff.errors import CLDiffError

if TYPE_CHECKING:
    from mlflow import MlflowClient


class Download(NamedTuple):
    path: Path
    """Lasts until this process ends."""
    uri: str
    """Names the version, where an alias or `latest` was asked for."""


def configure() -> None:
    """Call before importing MLflow."""
    telemetry.switch_off()
    # MLflow's own patience with a server that is down is several minutes a request.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")


def is_uri(model: str | Path) -> bool:
    return str(model).startswith(("models:/", "runs:/"))


def download(uri: str) -> Download:
    """The weights of a model such as `models:/cldiff-x4@champion`."""
    from cldiff.registry import store

    folder = Path(tempfile.mkdtemp(prefix="cldiff-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with store.connected(create=False) as client:
        from mlflow.artifacts import download_artifacts

        uri = _pinned(client, uri)
        download_artifacts(uri, dst_path=str(folder))
    for weights in folder.rglob("weights.safetensors"):
        return Download(weights, uri)
    raise CLDiffError(f"{uri} holds no CLDiff weights")


def _pinned(client: "MlflowClient", uri: str) -> str:
    if not (found := re.fullmatch(r"models:/([^/]+)([@/])([^/@]+)/?", uri)) or found[3].isdecimal():
        return uri
    name, separator, label = found.groups()
    model = client.get_registered_model(name)
    if separator == "@":
        numbers = [model.aliases[label]] if label in model.aliases else []
    else:
        latest = model.latest_versions or []  # one of each stage
        numbers = [each.version for each in latest if label.lower() in ("latest", each.current_stage.lower())]
    if not numbers:
        raise CLDiffError(f"{name} has no {label}; name a version, as in models:/{name}/1 or models:/{name}/latest")
    return f"models:/{name}/{max(map(int, numbers))}"
