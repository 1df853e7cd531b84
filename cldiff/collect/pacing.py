"""The rate of requests to each host, shared by every source and process of a workspace."""

import hashlib
import threading
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from cldiff.collect.records import Throttled


class Pacer:
    def __init__(self, folder: Path, longest_wait: float, report: Callable[[str], None]) -> None:
        self.folder, self.longest_wait, self.report = folder, longest_wait, report
        self.stopped = threading.Event()
        """Set from another thread to end a wait, and all further requests, with InterruptedError."""

    def take_turn(self, host: str, gap: float) -> None:
        while (wait := self._reserve(host, gap, only_if_free=True)) > 0:
            if wait > max(self.longest_wait, gap):
                raise Throttled(f"{host} asks us to wait {wait:.0f} s, and we wait {self.longest_wait:g} s at most")
            if wait > max(gap, 10):
                self.report(f"waiting {wait:.0f} s for {host}")
            if self.stopped.wait(wait):
                break
        if self.stopped.is_set():
            raise InterruptedError

    def hold(self, host: str, seconds: float) -> None:
        self._reserve(host, seconds, only_if_free=False)

    def _reserve(self, host: str, seconds: float, *, only_if_free: bool) -> float:
        """Keep the host free for `seconds` from now. Gives how long it was still reserved."""
        path = self.folder / hashlib.sha256(host.encode()).hexdigest()[:16]
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            now = time.time()
            wait = float(path.read_text() or 0) - now if path.exists() else 0
            if wait <= 0 or (not only_if_free and seconds > wait):
                path.write_text(str(now + seconds))
        return wait
