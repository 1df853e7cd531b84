"""The Prefect server, the deployments and the MLflow UI of one workspace."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import dotenv

from cldiff import layout, locks, telemetry
from cldiff.errors import CLDiffError
from cldiff.workspace import template
from cldiff.workspace.processes import running

HOST = "127.0.0.1"
ENV_FILE = Path(".env")
"""Prefect reads this file in the current folder, which is how its commands find our server."""
MARK = "CLDIFF_SERVING"
SCHEDULE_LINE = "Schedule: "
"""Starts the line by which `flows.serve` says that its deployments are ready."""


def configure_prefect() -> None:
    """Call before importing Prefect. Each workspace has its own history, and needs no server to be running."""
    telemetry.switch_off()
    if not locks.is_held("serve"):
        _withdraw_address()
    os.environ.setdefault(
        "PREFECT_SERVER_DATABASE_CONNECTION_URL", f"sqlite+aiosqlite:///{layout.scratch('prefect.db')}"
    )
    os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "120")
    # The memo of registered blocks is per user, not per database.
    os.environ.setdefault("PREFECT_SERVER_MEMO_STORE_PATH", str(layout.scratch("prefect-memo.toml")))


def _withdraw_address() -> None:
    if MARK in dotenv.dotenv_values(ENV_FILE):
        for key in ("PREFECT_API_URL", MARK):
            dotenv.unset_key(ENV_FILE, key)
        if not ENV_FILE.stat().st_size:
            ENV_FILE.unlink()


def named_server() -> str | None:
    return os.environ.get("PREFECT_API_URL") or dotenv.dotenv_values(ENV_FILE).get("PREFECT_API_URL")


class Services:
    """Processes that run until `stack` is closed, each with a log."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, module: str, *arguments: str, **env: str) -> None:
        _log(name).parent.mkdir(parents=True, exist_ok=True)
        log = self._stack.enter_context(_log(name).open("wb"))
        self._processes[name] = self._stack.enter_context(running(module, arguments, log, env))

    def start_prefect(self, port: int, *, temporary: bool = False) -> str:
        """Gives the address of its API."""
        api = f"http://{HOST}:{port}/api"
        # By default Prefect answers the scripts of any web page that the user has open.
        origins = {"PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://{HOST}:{port},http://localhost:{port}"}
        name, *options = ("temporary-prefect", "--temporary") if temporary else ("prefect",)
        self.start(name, "flows.server", str(port), *options, PREFECT_API_URL=api, **origins)
        return api

    def until[T](self, condition: Callable[[], T | None], pause: float = 0.05) -> T:
        """Wait for a value. It is an error if a service stops first."""
        while True:
            for name, process in self._processes.items():
                if process.poll() is not None:
                    raise CLDiffError("\n".join([f"{name} stopped; its log is {_log(name)}", *_logged(name)[-5:]]))
            if value := condition():
                return value
            time.sleep(pause)

    def wait_for(self, url: str) -> None:
        opener = build_opener(ProxyHandler({}))  # no proxy for loopback

        def answers() -> bool:
            with suppress(OSError, HTTPException), opener.open(url, timeout=5):
                return True
            return False

        self.until(answers)

    def wait(self) -> None:
        """Until Ctrl-C, or until a service stops."""
        with suppress(KeyboardInterrupt):
            self.until(lambda: None, pause=0.5)


def _log(name: str) -> Path:
    return layout.scratch("logs", f"{name}.log")


def _logged(name: str) -> list[str]:
    return _log(name).read_text(errors="replace").strip().splitlines()


def free_port() -> int:
    with ExitStack() as stack:
        return _bind(stack, 0, "")


def _bind(stack: ExitStack, port: int, option: str) -> int:
    try:
        return int(stack.enter_context(socket.create_server((HOST, port))).getsockname()[1])
    except OSError as error:
        raise CLDiffError(f"cannot listen on port {port} ({error.strerror}); choose another with {option}") from None


@dataclass(frozen=True)
class Served:
    services: Services
    prefect_url: str
    mlflow_url: str
    schedule: str


@contextmanager
def serving(prefect_port: int, mlflow_port: int) -> Iterator[Served]:
    """Start everything, wait until it answers, and stop it in the reverse order."""
    from cldiff.registry import store

    template.check_current()
    configure_prefect()
    if locks.is_held("serve"):
        raise CLDiffError("`cldiff serve` is already running in this workspace")
    if named_server():
        raise CLDiffError("PREFECT_API_URL names another server; unset it, or deploy there with `prefect deploy --all`")
    with ExitStack() as ports:
        prefect_port = _bind(ports, prefect_port, "--prefect-port")
        mlflow_port = _bind(ports, mlflow_port, "--mlflow-port")

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, signal.default_int_handler)
    with locks.lock("serve"), ExitStack() as stack:
        services = Services(stack)
        api = services.start_prefect(prefect_port)
        uri = store.prepare()
        if remote := uri.startswith("http"):
            mlflow_url = store.shown(uri)
        else:
            mlflow_url = f"http://{HOST}:{mlflow_port}"
            options = ("--backend-store-uri", uri, "--workers", "1", "--host", HOST, "--port", str(mlflow_port))
            services.start("mlflow", "mlflow", "server", *options, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
        services.wait_for(f"{api}/health")
        services.start("deployments", "flows.serve", PREFECT_API_URL=api)
        if not remote:
            services.wait_for(f"{mlflow_url}/health")
        ready = services.until(lambda: [line for line in _logged("deployments") if line.startswith(SCHEDULE_LINE)])
        stack.callback(_withdraw_address)
        for key, value in ((MARK, "1"), ("PREFECT_API_URL", api)):
            dotenv.set_key(ENV_FILE, key, value)
        yield Served(services, api.removesuffix("/api"), mlflow_url, ready[0].removeprefix(SCHEDULE_LINE))
