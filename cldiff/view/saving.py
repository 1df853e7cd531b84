"""One save at a time, into a temporary folder from which the browser downloads it."""

import shutil
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from cldiff.errors import CLDiffError
from cldiff.images.reading import FAULTS
from cldiff.upscale.faults import cause

Run = Callable[[Callable[[float], None]], Iterable[Any]]


class Cancelled(Exception):
    pass


class Saver:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.status: dict[str, Any] = {"state": "idle"}
        self._cancel, self._thread = threading.Event(), threading.Thread()

    def start(self, run: Run) -> None:
        """The files of the last save are removed."""
        if self.status["state"] == "running":
            raise CLDiffError("another save is running; wait for it, or cancel it")
        shutil.rmtree(self.folder, ignore_errors=True)
        self.status = {"state": "running", "share": 0, "seconds": 0}
        self._cancel.clear()
        self._thread = threading.Thread(target=self._work, args=[run])
        self._thread.start()

    def stop(self) -> None:
        self._cancel.set()
        if self._thread.is_alive():
            self._thread.join()

    def _work(self, run: Run) -> None:
        start = time.monotonic()
        outcome: dict[str, Any] = {"state": "failed", "reason": "an unexpected error; see the terminal"}

        def report(share: float) -> None:
            self.status = {"state": "running", "share": share, "seconds": time.monotonic() - start}
            if self._cancel.is_set():
                raise Cancelled

        try:
            remarks = [status.text for status in run(report) if status.kind == "remark"]
            names = sorted((path.name for path in self.folder.iterdir()), key=len)
            outcome = {"state": "done", "files": names, "remarks": remarks}
        except Cancelled:
            outcome = {"state": "cancelled"}
        except FAULTS as error:
            outcome = {"state": "failed", "reason": cause(error)}
        finally:
            if outcome["state"] != "done":
                shutil.rmtree(self.folder, ignore_errors=True)
            self.status = outcome
