"""Starting and stopping. The original is shown first. Then torch and the model load, on the network's thread."""

import socket
import tempfile
import threading
import webbrowser
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn

from cldiff.errors import CLDiffError
from cldiff.upscale import process
from cldiff.view.app import Viewer
from cldiff.view.library import Library

if TYPE_CHECKING:
    from cldiff.view.enlarger import Enlarger

HEAD_START = 3
"""The most seconds that the first picture gets before torch is imported, which holds up every other thread."""


def serve(paths: Sequence[Path], port: int, model: str | None, device: str | None, *, browser: bool) -> None:
    """Until Ctrl-C, or until the terminal is closed."""
    process.tune_memory()
    process.interrupt_on_termination()
    with (
        _listen(port) as listener,
        tempfile.TemporaryDirectory(prefix="cldiff-view-") as scratch,
        ThreadPoolExecutor(1) as network,
    ):
        library = Library(paths, Path(scratch))
        shown = threading.Event()
        network.submit(shown.wait, HEAD_START if library.entries else 0)
        loading = network.submit(_load, model, device, network)
        viewer = Viewer(library, loading, Path(scratch), on_shown=shown.set)
        server = uvicorn.Server(uvicorn.Config(viewer.app, log_level="warning", lifespan="off", ws="none"))
        loading.add_done_callback(lambda done: setattr(server, "should_exit", server.should_exit or done.exception()))

        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(*library.remarks, f"The viewer is at {address}  Ctrl-C stops it.", sep="\n", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        try:
            with suppress(KeyboardInterrupt):
                server.run([listener])
        finally:
            viewer.saver.stop()
        loading.result()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise CLDiffError(f"port {port} is taken or not allowed; choose another, or leave out --port") from error


def _load(model: str | None, device: str | None, network: Executor) -> "Enlarger":
    with process.tuned_start():
        from cldiff.upscale.models import Models
        from cldiff.upscale.upscaler import Upscaler
        from cldiff.view.enlarger import Enlarger

    return Enlarger(Upscaler(Models.load(model, device), queue=network), model=model, device=device)
