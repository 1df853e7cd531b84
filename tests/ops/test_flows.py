"""Prefect: with its temporary server, under `cldiff serve`, and with two workers."""

import re
import signal
import socket
import sqlite3
import threading
from contextlib import closing, contextmanager, suppress

import psutil
import pytest
import requests
from playwright.sync_api import expect

from cldiff.files import read_json, sha256
from tests.ops.workspaces import TRAIN, WEIGHTS, alive, family, free_port, until

FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


def states(api, kind, **filters):
    """The state of the latest flow run or task run of each name."""
    runs = requests.post(f"{api}/{kind}/filter", json={"sort": "EXPECTED_START_TIME_ASC", **filters}, timeout=60).json()
    return {run["name"]: run["state_name"] for run in runs}  # None for a run that has no state yet


def unfinished(api):
    runs = [
        run for kind in ("flow_runs", "task_runs") for run in requests.post(f"{api}/{kind}/filter", timeout=60).json()
    ]
    return [run["name"] for run in runs if run["state_type"] in ("PENDING", "RUNNING", "CANCELLING")]


def submit(workspace, **env):
    output = workspace.run("prefect", "deployment", "run", "retrain/scheduled", **env)
    return re.search(r"UUID: (\S+)", output)[1]


def champion(workspace):
    return int(workspace.mlflow().get_registered_model("cldiff-x4").aliases.get("champion", 0))


def outcome(api, run):
    def final():
        state = requests.get(f"{api}/flow_runs/{run}", timeout=60).json()["state"]
        return state and state["type"] in FINAL and state

    return until(final, pause=0.3)


def test_a_flow_needs_no_server_and_a_failed_source_fails_it_after_the_others(workspace, tmp_path):
    (tmp_path / "broken.zip").write_text("not a zip file")
    sources = {
        "broken": {"kind": "archive", "path": "../broken.zip"},
        "more": {"kind": "sample", "count": 1, "size": 64},
    }
    workspace.change({"sources": sources})
    # What a killed `cldiff serve` leaves.
    (workspace / ".env").write_text(f"MINE=1\nCLDIFF_SERVING=1\nPREFECT_API_URL=http://127.0.0.1:{free_port()}/api\n")
    output = workspace.run("python", "-m", "flows", "collect", fails=True)
    assert "broken.zip" in output.split("\ncldiff: `dvc repro --force crawl@broken` failed")[1]
    assert {"crawl@broken", "crawl@more", "fetch@more", "fetch@sample"} & workspace.stale() == {"crawl@broken"}
    assert (workspace / ".env").read_text() == "MINE=1\n"


@contextmanager
def serving(workspace):
    with workspace.background("serve", "cldiff", "serve", "--prefect-port", "0", "--mlflow-port", "0") as serve:
        until(lambda: "Ctrl-C" in serve.log(), serve)
        serve.prefect, serve.mlflow = re.findall(r"http://127\.0\.0\.1:\d+", serve.log())
        serve.api = f"{serve.prefect}/api"
        yield serve


@pytest.fixture
def served(workspace):
    with serving(workspace) as serve:
        yield serve


def test_serve_retrains_only_on_change_keeps_others_out_and_stops_on_ctrl_c(workspace, served, page):
    api = served.api
    assert "Schedule 0 3 29 2 * (UTC)" in served.log()
    deployment = requests.get(f"{api}/deployments/name/retrain/scheduled", timeout=60).json()
    assert [each["schedule"]["cron"] for each in deployment["schedules"]] == ["0 3 29 2 *"]
    assert deployment["global_concurrency_limit"]["limit"] == 1
    foreign = requests.get(f"{api}/health", headers={"Origin": "http://other.invalid"}, timeout=60)
    assert "access-control-allow-origin" not in foreign.headers
    assert "already running" in workspace.run("cldiff", "serve", fails=True)

    workspace.change({"train": {"predict": {"steps": 60}}})
    first = submit(workspace)
    until(lambda: states(api, "task_runs").get("fetch@sample"), pause=0.3)
    manual = workspace.run("dvc", "repro", "--force", "--single-item", "check", fails=True)
    assert re.search("a Prefect run is rebuilding|is busy|Unable to acquire lock", manual)
    assert outcome(api, first)["type"] == "COMPLETED"
    trained = sha256(workspace / WEIGHTS)
    assert [version.tags["weights"] for version in workspace.versions()][1:] == [trained]
    assert workspace.versions()[1].tags["verdict"]

    page.set_viewport_size({"width": 1280, "height": 800})
    page.set_default_timeout(120_000)
    page.goto(re.search(r"MLflow +(\S+)", served.log())[1])
    for run in [*workspace.runs("cldiff-x4"), *workspace.runs("bicubic-x4")]:
        page.get_by_role("link", name=run.info.run_name, exact=True).wait_for()
        for metric in ("val_psnr_faithful", "psnr_faithful"):
            cell = page.get_by_role("gridcell", name=f"{run.data.metrics[metric]:g}", exact=True).first
            expect(cell).to_be_in_viewport(ratio=0.9, timeout=120_000)
    page.set_viewport_size({"width": 2200, "height": 1200})
    chosen = 2 if champion(workspace) == 1 else 1
    page.goto(f"{served.mlflow}/#/models/cldiff-x4")
    page.get_by_role("row").filter(has=page.get_by_role("link", name=f"Version {chosen}")).get_by_text(
        "Add"
    ).last.click()
    page.get_by_role("dialog").get_by_role("combobox").fill("champion")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Save aliases").dispatch_event("click")
    until(lambda: champion(workspace) == chosen, pause=0.3)

    assert outcome(api, submit(workspace))["type"] == "COMPLETED"
    assert champion(workspace) == chosen
    wanted = {"crawl@sample": "Completed", "dedupe": "UpToDate", TRAIN: "UpToDate", "publish": "Completed"}
    until(lambda: wanted.items() <= states(api, "task_runs").items(), pause=0.3)
    assert (sha256(workspace / WEIGHTS), len(workspace.versions()), workspace.stale()) == (trained, 2, set())

    workspace.change({"train": {"optimizer": "sgd"}})
    failure = outcome(api, submit(workspace))
    assert failure["type"] == "FAILED" and "train.optimizer" in failure["message"]

    started, listening = family(served), set()
    for process in started:
        with suppress(psutil.NoSuchProcess):  # the last run's process may be ending
            listening |= {link.laddr.ip for link in process.net_connections() if link.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    served.send_signal(signal.SIGINT)
    assert served.wait() == 0
    until(lambda: not alive(started))
    assert "Traceback" not in served.log() and not (workspace / ".env").exists()


def test_a_cancelled_or_killed_run_ends_everywhere_and_a_paused_schedule_stays_off(workspace):
    workspace.change({"train": {"predict": {"steps": 100_000}}})

    def trainings():
        return sorted(run.info.status for run in workspace.runs("cldiff-x4"))

    with serving(workspace) as served:
        api = served.api
        deployment = requests.get(f"{api}/deployments/name/retrain/scheduled", timeout=60).json()["id"]
        with closing(sqlite3.connect(workspace / ".cldiff/prefect.db", timeout=60, check_same_thread=False)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            threading.Timer(2, writer.rollback).start()
            reply = requests.post(f"{api}/deployments/{deployment}/create_flow_run", json={}, timeout=120)
            assert reply.status_code == 201  # and not 503, although the database was busy
        run = reply.json()["id"]
        until(lambda: trainings() == ["FINISHED", "RUNNING"], pause=0.5)
        requests.post(f"{api}/flow_runs/{run}/set_state", json={"state": {"type": "CANCELLING"}}, timeout=60)
        assert outcome(api, run)["type"] == "CANCELLED"
        until(lambda: trainings() == ["FINISHED", "KILLED"] and not unfinished(api), pause=0.5)

        run = submit(workspace)
        until(lambda: trainings() == ["FINISHED", "RUNNING"], pause=0.5)
        next(each for each in alive(family(served)) if "flows.runner" in each.cmdline()).parent().kill()  # the flow
        assert outcome(api, run)["type"] == "CRASHED"
        until(lambda: trainings() == ["FINISHED", "KILLED"] and not unfinished(api), pause=0.5)

        submit(workspace)
        until(lambda: trainings() == ["FINISHED", "RUNNING"], pause=0.5)
        requests.post(f"{api}/deployments/{deployment}/pause_deployment", timeout=60).raise_for_status()
        started = family(served)
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        until(lambda: trainings() == ["FINISHED", "KILLED"] and not alive(started), pause=0.5)

    workspace.change({"train": {"predict": {"steps": 20}}})
    with serving(workspace) as served:
        assert "Schedule switched off in Prefect" in served.log()
        assert not unfinished(served.api)
        assert outcome(served.api, submit(workspace))["type"] == "COMPLETED"


def test_serve_names_a_port_that_is_taken(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ports = ("--prefect-port", "0", "--mlflow-port", taken.getsockname()[1])
        assert "choose another with --mlflow-port" in workspace.run("cldiff", "serve", *ports, fails=True)


def test_a_killed_flow_takes_its_stage_along(workspace):
    workspace.change({"train": {"predict": {"steps": 100_000}}})
    script = "from cldiff.workspace.processes import running\nwith running('dvc', ['repro'], 1) as dvc: dvc.wait()"
    with workspace.background("owner", "python", "-c", script) as owner:
        until(lambda: f"Running stage '{TRAIN}'" in owner.log(), owner)
        started = [each for each in family(owner) if each.name() != "sh"]
        owner.kill()
        until(lambda: not alive(started))
    assert not (workspace / WEIGHTS).exists()


def test_two_workers_in_separate_clones_one_training_under_torchrun(workspace, tmp_path):
    workspace.run("dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf")
    workspace.commit()
    gpu = workspace.clone(tmp_path / "gpu")
    workspace.change({"train": {"seed": 1}})
    # Each process of torchrun notes its rank.
    note = f"open({str(tmp_path / 'rank')!r} + os.environ['RANK'], 'w').close()"
    (tmp_path / "sitecustomize.py").write_text(f"import os\nif 'RANK' in os.environ: {note}")
    port = free_port()
    api = f"http://127.0.0.1:{port}/api"
    env = {"PREFECT_API_URL": api, "PREFECT_HOME": str(tmp_path / "prefect"), "PREFECT_WORKER_QUERY_SECONDS": "1"}

    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def template(pool):
        return requests.get(f"{api}/work_pools/{pool}", timeout=60).json()["base_job_template"]

    def worker(pool, clone, **own):
        command = ("prefect", "worker", "start", "--pool", pool, "--limit", "1")
        return clone.background(pool, *command, CLDIFF_WORKSPACE=str(clone.path), **env, **own)

    with workspace.background("server", "prefect", "server", "start", "--port", port, "--no-ui", **env) as server:
        until(answers, server)
        for pool in ("cpu", "gpu"):  # `prefect work-pool create` would ask the internet for a list of worker types
            requests.post(f"{api}/work_pools/", json={"name": pool, "type": "process"}, timeout=60).raise_for_status()
        with worker("cpu", workspace), worker("gpu", gpu, PET_NPROC_PER_NODE="2", PYTHONPATH=str(tmp_path)):
            until(lambda: template("cpu") and template("gpu"), pause=0.3)
            workspace.run("prefect", "--no-prompt", "deploy", "--all", **env)
            deployment = requests.get(f"{api}/deployments/name/retrain/scheduled", timeout=60).json()
            assert [each["schedule"]["cron"] for each in deployment["schedules"]] == ["0 3 29 2 *"]
            assert outcome(api, submit(workspace, **env))["type"] == "COMPLETED"

    assert read_json(workspace / "data/models/cldiff-x4/run.json")["recipe"]["seed"] == 1
    assert sha256(workspace / WEIGHTS) == sha256(gpu / WEIGHTS) == workspace.versions()[1].tags["weights"]
    log = (tmp_path / "cpu.log").read_text()
    assert f"Running stage '{TRAIN}'" not in log
    assert {path.name for path in tmp_path.glob("rank*")} == {"rank0", "rank1"}
    assert len(gpu.runs("cldiff-x4")) == 1
    assert workspace.stale() == set()
    assert gpu.run("git", "status", "--short") == ""
