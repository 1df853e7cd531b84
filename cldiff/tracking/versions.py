"""Trained models as versions in MLflow's registry."""

import json
import warnings
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path

import mlflow
import numpy as np
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.models import ModelSignature
from mlflow.types import ParamSchema, ParamSpec, Schema, TensorSpec

from cldiff import layout
from cldiff.evaluation.scores import Scores
from cldiff.tracking import runs


def register(client: MlflowClient, name: str, run: Run, scores: Scores, tags: Mapping[str, str]) -> str | None:
    """The number of the version with the weights `tags["weights"]`, with its tags brought up to date.

    It is made if there is none, unless a person deleted it. The run's tag `registered_NAME` remembers that it was made.
    """
    marker, weights, active = f"registered_{name}", tags["weights"], not runs.is_deleted(run)
    if found := client.search_model_versions(f"name = '{name}' and tags.weights = '{weights}'"):
        version = found[0]
        for key, value in tags.items() - version.tags.items():
            if key not in ("commit", "method"):
                client.set_model_version_tag(name, version.version, key, value)
    elif active and not any(
        marker in each.data.tags for each in runs.find(client, run.info.experiment_id, weights=weights)
    ):
        version = _create(client, name, run.info.run_id, scores, tags)
    else:
        return None
    if active and marker not in run.data.tags:
        client.set_tag(run.info.run_id, marker, version.version)
    return str(version.version)


def exists(client: MlflowClient, name: str) -> bool:
    return bool(client.search_registered_models(f"name = '{name}'"))


def _create(client: MlflowClient, name: str, run_id: str, scores: Scores, tags: Mapping[str, str]) -> ModelVersion:
    if not exists(client, name):
        client.create_registered_model(name, description=f"Enlarges Chinese landscape paintings {scores.scale} times.")
    image = Schema([TensorSpec(np.dtype(np.uint8), (-1, -1, 3))])
    options = [ParamSpec("texture", "double", float(scores.textures["default"])), ParamSpec("seed", "long", 0)]
    # MLflow warns that it has no example to infer a signature from, although it is given one.
    with mlflow.start_run(run_id), warnings.catch_warnings(record=True):
        model = mlflow.pyfunc.log_model(
            name=scores.name,
            python_model=str(Path(__file__).with_name("pyfunc.py")),
            artifacts={"weights": str(layout.MODELS / scores.name / layout.WEIGHTS)},
            model_config={"scale": scores.scale},
            signature=ModelSignature(image, image, ParamSchema(options)),
            pip_requirements=_requirements(),
        )
    return client.create_model_version(name, model.model_uri, run_id, dict(tags), model_id=model.model_id)


def _requirements() -> list[str]:
    """This package, from where it was installed. Its bare name could fetch a stranger's from an index."""
    origin = json.loads(distribution("cldiff").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return [f"cldiff @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"]
    return [f"cldiff @ {origin['url']}"] if origin else []
