"""Runs whose process died. Prefect would show them as running for ever, and they would hold a deployment's one slot."""

from typing import Any

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.states import Crashed

from cldiff import locks

_UNFINISHED = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}


def close_all() -> None:
    """When `cldiff serve` starts. A flow that was started by hand may be alive, and holds the lock if so."""
    _close({"deployment_id": {"is_null_": False}} if locks.is_held("flow") else {}, "Its process was stopped.")


def close_children(flow: object, flow_run: FlowRun, state: object = None) -> None:
    """A hook for a run that crashed. A subflow in another work pool has its own process, and is left."""
    message = "The flow run that it belonged to crashed."
    _close({"parent_flow_run_id": {"any_": [flow_run.id]}, "deployment_id": {"is_null_": True}}, message)
    tasks = TaskRunFilter.model_validate({**_UNFINISHED, "flow_run_id": {"any_": [flow_run.id]}})
    with get_client(sync_client=True) as client:
        for run in client.read_task_runs(task_run_filter=tasks):
            client.set_task_run_state(run.id, Crashed(message=message), force=True)


def _close(which: dict[str, Any], message: str) -> None:
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate({**_UNFINISHED, **which})):
            close_children(None, run)
            client.set_flow_run_state(run.id, Crashed(message=message), force=True)
