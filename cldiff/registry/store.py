"""Opening MLflow's store: MLFLOW_TRACKING_URI, or else mlflow.db and mlruns/ in the workspace."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from filelock import FileLock

from cldiff import layout, registry
from cldiff.errors import CLDiffError
from cldiff.files import atomic

if TYPE_CHECKING:
    from mlflow import MlflowClient

_LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}
_COLUMNS = [
    "attributes.`Dataset`",
    *(f"metrics.`{name}`" for name in ("val_psnr", "psnr", "ssim", "lpips", "texture_error", "colour_error", "grid")),
]


def _database() -> Path:
    return layout.root() / "mlflow.db"


def _sqlite(path: Path) -> str:
    return "sqlite:///" + re.sub(r"[%?]", lambda found: quote(found[0]), str(path))


def address() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite(_database())


def shown(uri: str) -> str:
    """Without any password."""
    return re.sub(r"//[^/]*@", "//", uri)


def prepare(*, create: bool = True) -> str:
    """The store's address, after making or mending the workspace's own."""
    registry.configure()
    uri, database = address(), _database()
    if uri != _sqlite(database):
        return uri
    if not database.exists():
        if not create:
            raise CLDiffError("there is no mlflow.db here: change to the workspace, or set MLFLOW_TRACKING_URI")
        from mlflow import MlflowClient

        with FileLock(layout.scratch("locks", "mlflow")):
            if not database.exists():
                with atomic(layout.scratch(database.name)) as partial:  # a half-made store cannot be opened again
                    MlflowClient(_sqlite(partial)).search_experiments(max_results=1)
                layout.scratch(database.name).rename(database)
    _follow_move(database)
    return uri


def _follow_move(database: Path) -> None:
    """MLflow records absolute paths, which still name the old place after the workspace is moved or copied."""
    here = database.with_name("mlruns")
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for (location,) in connection.execute("SELECT artifact_location FROM experiments").fetchall():
            found = re.fullmatch(r"(?:file://)?/.*/mlruns/([^/]+)", location or "")
            if found and (folder := here / found[1]).is_dir() and location not in (str(folder), folder.as_uri()):
                for table, column in _LOCATIONS.items():
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                        f" WHERE instr({column} || '/', :old || '/') = 1",
                        {"old": location, "new": folder.as_uri()},
                    )


@contextmanager
def connected(*, create: bool = True) -> Iterator["MlflowClient"]:
    """A client, with MLflow's own functions pointed at the same store. Their faults come out as CLDiffError."""
    registry.configure()
    import mlflow
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    try:
        mlflow.set_tracking_uri(prepare(create=create))
        yield mlflow.MlflowClient()
    except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
        raise CLDiffError(shown(f"MLflow at {address()}: {error}")) from error


def experiment_id(client: "MlflowClient", name: str) -> str:
    if experiment := client.get_experiment_by_name(name):
        if experiment.lifecycle_stage != "active":
            raise CLDiffError(f"the MLflow experiment {name} was deleted; restore it, or change tracking.experiment")
        return str(experiment.experiment_id)
    served = not address().startswith("sqlite:")
    location = None if served else (layout.root() / "mlruns" / name).as_uri()
    tags = {
        "mlflow.experimentKind": "custom_model_development",
        "mlflow.sharedViewState.scores": json.dumps({"selectedColumns": _COLUMNS}),
    }
    return str(client.create_experiment(name, location, tags))


def scores_page(server: str, experiment: str) -> str:
    """The table of runs, with the headline scores. MLflow's own first page is about language models."""
    return (
        f"{server.rstrip('/')}/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey=scores"
    )
