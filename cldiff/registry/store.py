"""Opening MLflow's store: MLFLOW_TRACKING_URI, or else mlflow.db and mlruns/ in the workspace."""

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


def database_file() -> Path:
    return layout.root() / "mlflow.db"


def _sqlite(path: Path) -> str:
    return "sqlite:///" + re.sub(r"[%?]", lambda found: quote(found[0]), str(path))


def address() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite(database_file())


def is_own() -> bool:
    return address() == _sqlite(database_file())


def shown(uri: str) -> str:
    """Without any password."""
    return re.sub(r"//[^/]*@", "//", uri)


def prepare(*, create: bool = True) -> str:
    """The store's address, after making or mending the workspace's own."""
    registry.configure()
    uri, database = address(), database_file()
    if not is_own():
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
