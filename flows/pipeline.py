"""collect, prepare, train, evaluate, and retrain over all four. `meta` in dvc.yaml says which flow has a stage."""

from typing import Any

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture, wait
from prefect.states import Completed, State
from prefect.task_runners import ThreadPoolTaskRunner

from cldiff import layout
from cldiff.collect.records import incomplete
from flows import remote
from flows.abandoned import close_children
from flows.graph import Graph, opened

SIDE_BY_SIDE = 8


@task(task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def stage(graph: Graph, name: str, distributed: bool = False) -> State[None] | None:
    """A stage marked `always` depends on something that DVC cannot see: a museum's site, say, or MLflow's store."""
    if distributed and (pool := graph.meta(name, "pool")):
        remote.delegate(graph, name, str(pool))
    ran = graph.dvc("repro", *(["--force"] if graph.meta(name, "always") else []), name)
    graph.done.add(name)
    return None if ran else Completed(name="UpToDate")


def _run(flow_name: str, *, side_by_side: bool = False, distributed: bool = False) -> None:
    with opened() as graph:
        if "check" not in graph.done:
            stage(graph, "check")
        names = [name for name in graph.stages if graph.meta(name, "flow") == flow_name and name not in graph.done]
        if not side_by_side:
            for name in names:
                stage(graph, name)
            return
        futures: dict[str, PrefectFuture[State[None] | None]] = {}
        try:
            for name in names:
                before = [futures[other] for other in graph.upstream(name) if other in futures]
                futures[name] = stage.submit(graph, name, distributed, wait_for=before, return_state=False)
            wait(list(futures.values()))
        except BaseException:  # cancelled; Prefect would wait for the threads, and they for their stages
            graph.stop()
            raise
        for future in futures.values():
            future.result()


@flow(task_runner=ThreadPoolTaskRunner[Any](max_workers=SIDE_BY_SIDE), on_crashed=[close_children])
def collect() -> None:
    """Crawl every source again, side by side, and fetch what is new."""
    with opened() as graph:
        _run("collect", side_by_side=True)
        for name, problem in incomplete(layout.ORIGINALS / name for name in graph.config.sources).items():
            get_run_logger().warning("%s is incomplete, and the next run tries it again: %s", name, problem)


@flow(on_crashed=[close_children])
def prepare() -> None:
    """Remove duplicates, split by work, augment, and make the pairs."""
    _run("prepare")


@flow(on_crashed=[close_children])
def train(distributed: bool = False) -> None:
    """Train each variant whose data or settings changed: here, or if `distributed` in the GPU work pool."""
    _run("train", side_by_side=distributed, distributed=distributed)


@flow(on_crashed=[close_children])
def evaluate() -> None:
    """Score the models and baselines, write the report, and publish to MLflow."""
    _run("evaluate")


@flow(on_crashed=[close_children])
def retrain(distributed: bool = False) -> None:
    """Crawl again and rebuild whatever changed. If `distributed`, data and results go through the DVC remote."""
    with opened() as graph:
        collect()
        prepare()
        train(distributed)
        evaluate()
        if distributed:
            graph.dvc("push", "--run-cache")
