"""Running a stage in another work pool, whose workers have their own clones.

The settings and dvc.lock travel as the run's parameters, and the data through the DVC remote. The result comes back
through DVC's run cache, whose key covers the stage's code, settings and inputs. So it is taken only if the worker ran
exactly what this workspace would have run.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from prefect import flow
from prefect.deployments import run_deployment

from cldiff import layout, locks
from cldiff.config import load
from cldiff.errors import CLDiffError
from cldiff.workspace import inputs
from flows.graph import Graph

SENT = ("params.yaml", "dvc.lock")


def delegate(graph: Graph, name: str, pool: str) -> None:
    """Afterwards `dvc repro` finds the stage's outputs in the cache."""
    with locks.lock("remote"):
        if not graph.dvc("status", name):
            return
        graph.dvc("push", *_producers(graph, name))
        if graph.dvc("restore", name):
            return
    files = {file: Path(file).read_text(encoding="utf-8") for file in SENT}
    run = run_deployment(f"run-stage/{pool}", parameters={"name": name, "files": files}, poll_interval=1)
    state = run.state  # type: ignore[union-attr]
    if not (state and state.is_completed()):
        raise CLDiffError(f"{name} did not complete in the {pool} pool: {state}")
    with locks.lock("remote"):
        if not graph.dvc("restore", name):
            raise CLDiffError(f"the {pool} worker ran {name} with other code or inputs; install the same cldiff there")


def _producers(graph: Graph, name: str) -> list[str]:
    return [other for other in graph.upstream(name) if other != "check"]


@contextmanager
def _borrowed(files: dict[str, str]) -> Iterator[None]:
    """Put the sender's files in place of this clone's own, which come back afterwards, or after a crash next time."""
    kept = layout.scratch("own")
    kept.mkdir(parents=True, exist_ok=True)
    for file in SENT:
        if Path(file).exists() and not (kept / file).exists():
            Path(file).rename(kept / file)
        Path(file).write_text(files[file], encoding="utf-8")
    try:
        yield
    finally:
        for file in SENT:
            Path(file).unlink()
            if (kept / file).exists():
                (kept / file).rename(file)


@flow(flow_run_name="{name}")
def run_stage(name: str, files: dict[str, str]) -> None:
    """Pull a stage's inputs, run it, and push its outputs."""
    if locks.is_held("flow"):
        raise CLDiffError("this worker needs a clone of its own: set CLDIFF_WORKSPACE to one")
    with locks.lock("worker"), _borrowed(files):
        inputs.record(inputs.plan(load()), sources=False)
        with ExitStack() as stack:
            graph = Graph(stack)
            if name not in graph.stages:
                raise CLDiffError(f"this worker's dvc.yaml has no stage {name}")
            graph.dvc("pull", "--force", *_producers(graph, name))
            graph.dvc("repro", name)
            graph.dvc("push", "--run-cache", name)
