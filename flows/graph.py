"""DVC's graph, and the processes that run its stages."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from prefect import get_run_logger

from cldiff import locks
from cldiff.config import load
from cldiff.errors import CLDiffError
from flows.dvc_process import DvcProcess


class Graph:
    """The stages as they stood when the run began. Its methods may be called from several threads."""

    def __init__(self, stack: ExitStack) -> None:
        self.config = load()  # DVC builds commands from the settings, so they are checked before it reads them
        self._stack, self._turn, self._open = stack, threading.Lock(), True
        self._idle: list[DvcProcess] = []
        self.done: set[str] = set()
        self.stages: dict[str, dict[str, Any]] = self.dvc("dag")
        """Each after those that it depends on."""

    def meta(self, name: str, key: str) -> object:
        return self.stages[name]["meta"].get(key)

    def upstream(self, name: str) -> list[str]:
        return list(self.stages[name]["upstream"])

    def dvc(self, *arguments: str) -> Any:
        """The answer of `flows.runner`: for `repro`, whether the stage ran. The output goes to the run's log."""
        with self._turn:
            if not self._open:
                raise CLDiffError("the run was stopped")
            process = self._idle.pop() if self._idle else DvcProcess(self._stack)
        logger = get_run_logger()
        answer = process.ask(
            arguments, lambda line: logger.log(logging.WARNING if line.startswith("WARNING") else logging.INFO, line)
        )
        self._idle.append(process)
        return answer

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
