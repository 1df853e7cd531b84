"""What live training and publishing both write to a run."""

import hashlib
import json
import math
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, ViewType

COMMIT = "mlflow.source.git.commit"


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def find(client: MlflowClient, experiment: str, **tags: str) -> list[Run]:
    """Oldest first, and those that a person deleted last. The values are names and hashes, which need no quoting."""
    wanted = " and ".join(f"tags.{key} = '{value}'" for key, value in tags.items())
    found = client.search_runs([experiment], wanted, ViewType.ALL, order_by=["start_time ASC"])
    return sorted(found, key=is_deleted)


def is_deleted(run: Run) -> bool:
    return bool(run.info.lifecycle_stage != "active")


def create(client: MlflowClient, experiment: str, method: str, key: str, tags: Mapping[str, str]) -> Run:
    """The name ends in a piece of `key`, which tells apart the runs of one method."""
    head = subprocess.run(["git", "rev-parse", "--verify", "-q", "HEAD"], capture_output=True, text=True, check=False)
    own = {"method": method, "key": key, "mlflow.source.name": "dvc.yaml", COMMIT: head.stdout.strip() or "none"}
    return client.create_run(experiment, tags={**tags, **own}, run_name=f"{method} {key[:6]}")


def log_settings(client: MlflowClient, run: Run, settings: Mapping[str, Any]) -> None:
    """MLflow refuses to change a parameter, so those that the run has are left."""
    params = [Param(key, value[:6000]) for key, value in _flat(settings) if key not in run.data.params]
    client.log_batch(run.info.run_id, params=params)


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value if isinstance(value, str) else json.dumps(value, default=str)


def points(values: Mapping[str, Any], step: int = 0, prefix: str = "") -> list[Metric]:
    now = int(time.time() * 1000)
    numbers = {key: value for key, value in values.items() if isinstance(value, int | float) and not math.isnan(value)}
    return [Metric(prefix + key, value, now, step) for key, value in numbers.items()]


def curves(rows: Iterable[Mapping[str, Any]]) -> list[Metric]:
    """Rows of history.jsonl. Each phase has its own loss, and so its own curves."""
    return [
        point
        for row in rows
        for point in points({key: row[key] for key in row.keys() - {"step"}}, row["step"], f"{row['phase']}/")
    ]
