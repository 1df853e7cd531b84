import shutil
import socket
import subprocess
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import uvicorn

from cldiff.upscale.upscaler import Upscaler
from cldiff.view.app import Viewer
from cldiff.view.enlarger import Enlarger
from cldiff.view.library import Library
from tests.view.doubles import Tinting


@pytest.fixture
def browser(page):
    return page.context.browser


@pytest.fixture(scope="session")
def npm(tmp_path_factory):
    """Gives a file of a package, which is fetched by its name."""
    if not shutil.which("npm"):
        pytest.skip("npm is not on PATH")

    def fetch(package, name):
        folder = tmp_path_factory.getbasetemp() / package
        if not folder.exists():
            folder.mkdir()
            subprocess.run(
                ["npm", "pack", "--silent", package], cwd=folder, check=True, stdout=subprocess.DEVNULL, timeout=300
            )
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            (folder / "file.js").write_bytes(archive.extractfile(f"package/{name}").read())
        return folder / "file.js"

    return fetch


@pytest.fixture
def method():
    return Tinting()


@pytest.fixture
def start(method, tmp_path):
    """Serves some paths with `method`, and gives the address."""
    (scratch := tmp_path / "scratch").mkdir()
    with ExitStack() as stack:

        def start(*paths):
            network = stack.enter_context(ThreadPoolExecutor(1))
            enlarger = network.submit(Enlarger, Upscaler(method, queue=network))
            viewer = Viewer(Library(paths, scratch), enlarger, scratch, lambda: None)
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(viewer.app, log_config=None, lifespan="off", ws="none"))
            (thread := threading.Thread(target=server.run, args=[[listener]])).start()
            for end in (viewer.saver.stop, thread.join, lambda: setattr(server, "should_exit", True), method.gate.set):
                stack.callback(end)
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield start
