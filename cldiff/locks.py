"""One writer at a time. The system drops these locks when their holder dies, however it dies."""

import fcntl
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cldiff.errors import CLDiffError

IN_FLOW = "CLDIFF_IN_FLOW"
"""Set for the stages that a flow starts."""


@contextmanager
def lock(name: str, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    path = Path(".cldiff/locks", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, mode)
        yield


def is_held(name: str) -> bool:
    try:
        with lock(name, fcntl.LOCK_SH | fcntl.LOCK_NB):  # shared, so that two who only ask do not see each other
            return False
    except BlockingIOError:
        return True


def refuse_during_flow() -> None:
    if IN_FLOW not in os.environ and is_held("flow"):
        raise CLDiffError("a Prefect run is rebuilding this workspace; wait for it to end, or cancel it")


@contextmanager
def sole_writer(out: Path, *, keep: bool = False) -> Iterator[Path]:
    """Wait until nobody else writes the folder `out`, then give it, empty unless `keep`."""
    with lock("-".join(out.parts)):
        if out.exists() and not keep:
            shutil.rmtree(out)
        out.mkdir(parents=True, exist_ok=True)
        yield out


def exit_with_dvc() -> None:
    """A command outlives a killed DVC, and would go on writing where nothing records it.

    Some shells stay between DVC and the command. DVC's own child is the eldest process that has this stage's name.
    """
    import psutil

    own = eldest = psutil.Process()
    for ancestor in own.parents():
        if ancestor.as_dict(["environ"], ad_value={})["environ"].get("DVC_STAGE") != os.environ["DVC_STAGE"]:
            break
        eldest = ancestor
    dvc = eldest.ppid()

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while eldest.ppid() == dvc:
                time.sleep(0.1)
        for process in [*own.children(recursive=True), own]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    threading.Thread(target=watch, daemon=True).start()
