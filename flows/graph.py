"""DVC's graph, and the processes that run its stages."""

import json
import logging
import subprocess
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

import networkx
from dvc.exceptions import DvcException
from dvc.repo import Repo
from prefect import get_run_logger

from cldiff import locks
from cldiff.config import load
from cldiff.errors import CLDiffError
from cldiff.workspace import processes
from flows.runner import ANSWER


class Graph:
    """The stages as they stood when the run began. Its methods may be called from several threads."""

    def __init__(self, stack: ExitStack) -> None:
        load()  # DVC builds commands from the settings, so they are checked before it reads them
        self._stack, self._turn, self._open = stack, threading.Lock(), True
        try:
            self._repo = stack.enter_context(Repo(_wait_for_lock=True))
            self._idle = [self._start_runner()]
            self._edges = self._repo.index.graph  # from a stage to those that it depends on
        except DvcException as error:
            raise CLDiffError(f"DVC cannot read this workspace: {error}") from error
        self.done: set[str] = set()
        self.stages = {stage.addressing: stage for stage in networkx.dfs_postorder_nodes(self._edges)}

    def meta(self, name: str, key: str) -> object:
        return (self.stages[name].meta or {}).get(key)

    def upstream(self, name: str) -> list[str]:
        return [stage.addressing for stage in self._edges.successors(self.stages[name])]

    @contextmanager
    def locked(self) -> Iterator[Repo]:
        with self._turn, self._repo.lock:
            yield self._repo

    def _start_runner(self) -> subprocess.Popen[bytes]:
        runner = processes.running("flows.runner", [], subprocess.PIPE, {locks.IN_FLOW: "1"}, stdin=subprocess.PIPE)
        return self._stack.enter_context(runner)

    def dvc(self, *arguments: str) -> bool:
        """Whether the command did anything. Its output goes to the run's log, and the end of it into any error."""
        with self._turn:
            if not self._open:
                raise CLDiffError("the run was stopped")
            runner = self._idle.pop() if self._idle else self._start_runner()
        assert runner.stdin and runner.stdout
        runner.stdin.write(json.dumps(arguments).encode() + b"\n")
        runner.stdin.flush()
        logger, last = get_run_logger(), deque[str](maxlen=12)
        for raw in runner.stdout:
            line = raw.decode(errors="replace").rstrip()
            if line.startswith(ANSWER):
                self._idle.append(runner)
                if line.endswith("failed"):
                    break
                return line.endswith("ran")
            if line:
                logger.log(logging.WARNING if line.startswith("WARNING") else logging.INFO, "%s", line)
                last.append(line)
        raise CLDiffError("\n".join([f"`dvc {' '.join(arguments)}` failed:", *last]))

    def stop(self) -> None:
        """End the stages that are running, and start no more."""
        with self._turn:
            self._open = False
        self._stack.close()


_current: ContextVar[Graph | None] = ContextVar("graph", default=None)


@contextmanager
def opened() -> Iterator[Graph]:
    """Wait for any other run in the workspace, then turn manual stages away. Subflows share their parent's graph."""
    if graph := _current.get():
        yield graph
        return
    if locks.is_held("flow"):
        get_run_logger().info("Waiting for another Prefect run in this workspace")
    with locks.lock("flow"), ExitStack() as stack:
        graph = Graph(stack)
        token = _current.set(graph)
        try:
            yield graph
        finally:
            _current.reset(token)
