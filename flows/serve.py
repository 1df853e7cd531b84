"""The deployments of `cldiff serve`, and the schedule that it shares with prefect.yaml."""

import asyncio
import logging
from typing import Any

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron

from cldiff.config import load
from cldiff.tracking import abandoned as abandoned_trainings
from cldiff.workspace.services import SCHEDULE_LINE
from flows import abandoned, pipeline

RETRAIN = "retrain/scheduled"
TAG = "cldiff"
"""A deployment without it is from cldiff 0.2, which paused it on stopping. With it, only a person has paused it."""


def schedule() -> dict[str, Any]:
    """From params.yaml. Also a step of prefect.yaml, which cannot leave a schedule out, only switch it off."""
    settings = load().schedule
    settings.check()
    return {"cron": settings.cron or "0 0 1 1 *", "timezone": settings.timezone, "active": bool(settings.cron)}


def _paused(client: SyncPrefectClient) -> bool:
    try:
        deployment = client.read_deployment_by_name(RETRAIN)
    except ObjectNotFound:
        return False
    return deployment.paused and TAG in deployment.tags


def _drop_missed_runs(client: SyncPrefectClient) -> None:
    """Those that the schedule had planned. They would all start now, one after another."""
    waiting = FlowRunFilter.model_validate({"state": {"type": {"any_": ["SCHEDULED"]}}})
    for run in client.read_flow_runs(flow_run_filter=waiting):
        if run.auto_scheduled:
            client.delete_flow_run(run.id)


def _schedule_in_force(client: SyncPrefectClient, when: dict[str, Any]) -> str:
    if not when["active"]:
        return "none"
    deployment = client.read_deployment_by_name(RETRAIN)
    if deployment.paused or not any(each.active for each in deployment.schedules):
        return f"switched off in Prefect, on the page of the deployment {RETRAIN}"
    return f"{when['cron']} ({when['timezone']})"


def main() -> None:
    logging.getLogger("prefect.runner").setLevel(logging.WARNING)  # it notes a queued run at every query
    abandoned.close_all()
    abandoned_trainings.close_all()
    when = schedule()
    crons = [Cron(when["cron"], timezone=when["timezone"])] if when["active"] else []
    runner = Runner(limit=1, query_seconds=0.5, pause_on_shutdown=False)
    parts: list[Any] = [pipeline.collect, pipeline.prepare, pipeline.train, pipeline.evaluate]
    with get_client(sync_client=True) as client:
        _drop_missed_runs(client)
        deployments: list[Any] = [part.to_deployment("manual") for part in parts]
        deployments.append(
            pipeline.retrain.to_deployment(
                "scheduled", schedules=crons, concurrency_limit=1, paused=_paused(client), tags=[TAG]
            )
        )
        for deployment in deployments:
            runner.add_deployment(deployment)
        print(SCHEDULE_LINE + _schedule_in_force(client, when))
    asyncio.run(runner.start())


if __name__ == "__main__":
    main()
