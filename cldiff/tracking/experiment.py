"""The workspace's MLflow experiment, and the page that shows its scores."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from cldiff import layout
from cldiff.config import Config
from cldiff.errors import CLDiffError
from cldiff.evaluation.scores import HEADLINE
from cldiff.registry import store

if TYPE_CHECKING:
    from mlflow import MlflowClient

_VIEW = "mlflow.sharedViewState.scores"


def _view() -> str:
    """The scores come first, since a window of 1280 px has room for two beside the panel of MLflow's assistant."""
    widths = {f"metrics.`{name}`": 16 + 7 * len(name) for name in HEADLINE} | {"attributes.`Dataset`": 240}
    order = ["attributes.`Run Name`", "runDateAndNestInfo", *widths]
    return json.dumps({"selectedColumns": [*widths], "columnOrder": order, "columnWidths": widths})


def find(client: "MlflowClient", config: Config) -> str:
    """The experiment's id. It is made if there is none."""
    name, view = config.tracking.experiment, _view()
    if not (experiment := client.get_experiment_by_name(name)):
        location = (layout.root() / "mlruns" / name).as_uri() if store.address().startswith("sqlite:") else None
        tags = {"mlflow.experimentKind": "custom_model_development", _VIEW: view}
        return str(client.create_experiment(name, location, tags))
    if experiment.lifecycle_stage != "active":
        raise CLDiffError(f"the MLflow experiment {name} was deleted; restore it, or change tracking.experiment")
    if experiment.tags.get(_VIEW) != view:
        client.set_experiment_tag(experiment.experiment_id, _VIEW, view)
    return str(experiment.experiment_id)


def scores_page(server: str, config: Config) -> str:
    """The table of runs, with the headline scores. MLflow's own first page is about language models."""
    with suppress(CLDiffError), store.connected() as client:  # a deleted experiment is restored from the first page
        query = "workflowType=machine_learning&viewStateShareKey=scores"
        return f"{server.rstrip('/')}/#/experiments/{find(client, config)}/runs?{query}"
    return server
