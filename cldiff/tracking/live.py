"""Curves in MLflow while a model trains. No fault of tracking may stop the training."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import Any

from cldiff import layout
from cldiff.config import Config
from cldiff.files import read_json, sha256
from cldiff.progress import Progress

EVERY = 5
"""Seconds between writes."""

logger = logging.getLogger(__name__)


class _LiveRun:
    def __init__(self, config: Config, variant: str, scale: int, stack: ExitStack) -> None:
        from cldiff.registry import store
        from cldiff.tracking import abandoned, runs
        from cldiff.tracking.experiment import find as find_experiment

        self._runs, self._name = runs, layout.scaled(variant, scale)
        self._rows: list[dict[str, Any]] = []
        self._sent = time.monotonic()
        recipe = asdict(config.variants[variant])
        key = runs.digest(recipe, scale, read_json(layout.TILES / "tiles.json")["version"], asdict(config.pairs))
        with store.connected() as self._client:
            experiment = find_experiment(self._client, config)
            place = runs.digest(layout.INPUTS.resolve())[:12]
            resumed = None
            for run in runs.find(self._client, experiment, method=self._name, training_in=place):
                if runs.is_deleted(run):
                    break
                if run.data.tags["key"] == key:
                    resumed = run
                elif run.info.status == "RUNNING":  # it was killed, since we hold the lock on its folder
                    self._client.set_terminated(run.info.run_id, "KILLED")
            run = resumed or runs.create(self._client, experiment, self._name, key, {"training_in": place})
            self._id = run.info.run_id
            stack.enter_context(abandoned.watched(self._id))
            self._client.update_run(self._id, "RUNNING")
            runs.log_settings(self._client, run, {"scale": scale, "train": recipe})

    def report(self, progress: Progress) -> None:
        if progress.metrics:
            self._rows.append({"step": progress.step, "phase": progress.phase, **progress.metrics})
        if time.monotonic() - self._sent > EVERY:
            self._send()

    def _send(self) -> None:
        self._client.log_batch(self._id, self._runs.curves(self._rows))
        self._rows, self._sent = [], time.monotonic()

    def end(self, status: str) -> None:
        self._send()
        if status == "FINISHED":
            self._client.set_tag(self._id, "weights", sha256(layout.MODELS / self._name / layout.WEIGHTS))
            self._client.delete_tag(self._id, "training_in")
        self._client.set_terminated(self._id, status)


@contextmanager
def live_curves(config: Config, variant: str, scale: int) -> Iterator[Callable[[Progress], None]]:
    """A callback for the trainer. A resumed training goes on in the same run."""
    run: _LiveRun | None = None

    @contextmanager
    def optional() -> Iterator[None]:
        nonlocal run
        try:
            yield
        except Exception as error:
            run = None
            logger.warning("Training goes on without live curves, which the publish stage will fill in: %s", error)

    def report(progress: Progress) -> None:
        with optional():
            if run:
                run.report(progress)

    with ExitStack() as stack:
        with optional():
            run = _LiveRun(config, variant, scale, stack)
        status = "FAILED"
        try:
            yield report
            status = "FINISHED"
        except KeyboardInterrupt:
            status = "KILLED"
            raise
        finally:
            with optional():
                if run:
                    run.end(status)
