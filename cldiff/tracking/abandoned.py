"""Runs whose training was cancelled or killed. MLflow would show them as running for ever."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from cldiff import layout
from cldiff.errors import CLDiffError
from cldiff.registry import store

_LOCKS = "mlflow-runs"
"""The folder with a file for each run in progress, which its training keeps locked."""


@contextmanager
def watched(run_id: str) -> Iterator[None]:
    """If the block fails or this process dies, however it dies, another closes the run if it is still running."""
    # `read` returns when this process lets go. The shell that waits is no child of ours, so it is not killed with us.
    script = 'exec 3<&0; (read line <&3 || exec "$@") &'
    command = ["sh", "-c", script, "sh", sys.executable, "-m", __name__]
    path, quiet = layout.scratch(_LOCKS, run_id), subprocess.DEVNULL
    with (
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd=layout.root(), start_new_session=True
        ) as watcher,
        FileLock(path),
    ):
        yield
        path.unlink()
        watcher.communicate(b"\n")


def close_all() -> None:
    """Also after a power cut, which the watcher does not survive."""
    for path in layout.scratch(_LOCKS).glob("*"):
        with suppress(Timeout, CLDiffError), FileLock(path, timeout=0), store.connected(create=False) as client:
            experiments = [each.experiment_id for each in client.search_experiments()]
            if client.search_runs(experiments, f"run_id = '{path.name}' and status = 'RUNNING'"):
                client.set_terminated(path.name, "KILLED")
            path.unlink()


if __name__ == "__main__":
    close_all()
