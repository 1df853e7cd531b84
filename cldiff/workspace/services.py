"""The Prefect server, the deployments and the MLflow UI of one workspace."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import dotenv
import requests

from cldiff import layout, locks, telemetry
from cldiff.errors import CLDiffError
from cldiff.workspace import template
from cldiff.workspace.processes import running

HOST = "127.0.0.1"
ENV_FILE = Path(".env")
"""Prefect reads this file in the current folder, which is how its commands find our server."""
MARK = "CLDIFF_SERVING"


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


@dataclass
class Services:
    prefect_url: str
    mlflow_url: str
    schedule: str
    processes: dict[str, subprocess.Popen[bytes]] = field(default_factory=dict)

    def check(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                last = _log(name).read_text(errors="replace").strip().splitlines()[-5:]
                raise CLDiffError("\n".join([f"{name} stopped; its log is {_log(name)}", *last]))

    def wait(self) -> None:
        """Until Ctrl-C, or until a service stops."""
        with suppress(KeyboardInterrupt):
            while True:
                self.check()
                time.sleep(0.5)

    def wait_for(self, url: str) -> None:
        with requests.Session() as session:
            session.trust_env = False  # no proxy for loopback
            while True:
                self.check()
                with suppress(requests.RequestException):
                    reply = session.get(url, timeout=5)
                    if reply.ok and b'"NOT_READY"' not in reply.content:
                        return
                time.sleep(0.2)


def _log(name: str) -> Path:
    return layout.scratch("logs", f"{name}.log")


def _bind(stack: ExitStack, port: int, option: str) -> int:
    try:
        return int(stack.enter_context(socket.create_server((HOST, port))).getsockname()[1])
    except OSError as error:
        raise CLDiffError(f"cannot listen on port {port} ({error.strerror}); choose another with {option}") from None


@contextmanager
def serving(prefect_port: int, mlflow_port: int) -> Iterator[Services]:
    """Start everything, wait until it answers, and stop it in the reverse order."""
    from cldiff.config import load

    config = load()
    schedule = config.schedule
    schedule.check()
    template.check_current()
    configure_prefect()
    if locks.is_held("serve"):
        raise CLDiffError("`cldiff serve` is already running in this workspace")
    if "PREFECT_API_URL" in dotenv.dotenv_values(ENV_FILE) or os.environ.get("PREFECT_API_URL"):
        raise CLDiffError("PREFECT_API_URL names another server; unset it, or deploy there with `prefect deploy --all`")
    with ExitStack() as ports:
        prefect_port = _bind(ports, prefect_port, "--prefect-port")
        mlflow_port = _bind(ports, mlflow_port, "--mlflow-port")
    when = f"{schedule.cron} ({schedule.timezone})" if schedule.cron else "none"
    services = Services(f"http://{HOST}:{prefect_port}", f"http://{HOST}:{mlflow_port}", when)
    api = f"{services.prefect_url}/api"

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, signal.default_int_handler)
    with locks.lock("serve"), ExitStack() as stack:

        def start(name: str, module: str, *arguments: str, **env: str) -> None:
            _log(name).parent.mkdir(parents=True, exist_ok=True)
            log = stack.enter_context(_log(name).open("wb"))
            services.processes[name] = stack.enter_context(running(module, arguments, log, env))

        listen = ("--host", HOST, "--port")
        # By default Prefect answers the scripts of any web page that the user has open.
        origins = {"PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"{services.prefect_url},http://localhost:{prefect_port}"}
        start("prefect", "prefect", "server", "start", *listen, str(prefect_port), PREFECT_API_URL=api, **origins)
        from cldiff.registry import store

        if (uri := store.prepare()).startswith("http"):
            services.mlflow_url = store.shown(uri)
        else:
            options = ("--backend-store-uri", uri, "--workers", "1", *listen, str(mlflow_port))
            start("mlflow", "mlflow", "server", *options, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
        services.wait_for(f"{api}/health")
        start("deployments", "flows.serve", PREFECT_API_URL=api)
        if "mlflow" in services.processes:
            services.wait_for(f"{services.mlflow_url}/health")
            with suppress(CLDiffError), store.connected() as client:  # a deleted experiment is restored in this UI
                experiment = store.experiment_id(client, config.tracking.experiment)
                services.mlflow_url = store.scores_page(services.mlflow_url, experiment)
        services.wait_for(f"{api}/deployments/name/retrain/scheduled")
        stack.callback(_withdraw_address)
        for key, value in ((MARK, "1"), ("PREFECT_API_URL", api)):
            dotenv.set_key(ENV_FILE, key, value)
        yield services
