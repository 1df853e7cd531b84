"""Kills, and experiments."""

import json
import os
import shutil
import signal

from ruamel.yaml import YAML

from cldiff.files import sha256
from tests.ops.workspaces import TRAIN, WEIGHTS, alive, family, ran, until


def recorded(workspace):
    """The hash of every output that holds no timing."""
    stages = YAML(typ="safe").load(workspace / "dvc.lock")["stages"].values()
    outs = {out["path"]: out["md5"] for stage in stages for out in stage.get("outs", [])}
    return {path: md5 for path, md5 in outs.items() if path not in ("data/models/cldiff-x4", "data/report")}


def test_kill_9_in_every_stage_changes_no_result(unbuilt, built, tmp_path):
    workspace = unbuilt.copy(tmp_path / "workspace")
    signs_of_work = {
        "crawl@sample": "data/records/sample",
        "fetch@sample": "data/originals/sample/*.png",
        "dedupe": "data/works/*",
        "augment": "data/tiles/*",
        "pairs@4": "data/pairs/x4/*",
        TRAIN: ".cldiff/checkpoints/cldiff*.safetensors",
        "evaluate@cldiff-4": "data/scores/cldiff-x4/*",
        "report": "data/report/*",
        "publish": "mlruns/cldiff/models/*",
    }
    for stage, sign in signs_of_work.items():
        with workspace.background("repro", "dvc", "repro") as dvc:
            until(lambda sign=sign: any(workspace.path.glob(sign)), dvc, pause=0.002)
            os.killpg(dvc.pid, signal.SIGKILL)
            assert f"Running stage '{stage}'" in dvc.log()
    workspace.run("dvc", "repro")

    assert sha256(workspace / WEIGHTS) == sha256(built / WEIGHTS)
    assert recorded(workspace) == recorded(built)
    assert not list(workspace.path.glob("data/**/*partial*"))
    (run,) = workspace.runs("cldiff-x4")
    assert run.info.status == "FINISHED"
    assert [version.run_id for version in workspace.versions()] == [run.info.run_id]


def kill_dvc_at(sign, workspace, stage, shell):
    """The file that matches `sign`, once everything has stopped."""
    with workspace.background("repro", "dvc", "repro", stage, SHELL=shell) as dvc:
        (found,) = until(lambda: list(workspace.path.glob(sign)), dvc)
        started = family(dvc)
        dvc.kill()
        until(lambda: not alive(started))
    return found


def test_a_stage_stops_with_a_killed_dvc_when_a_shell_stays_between_them(unbuilt, tmp_path):
    workspace, shell = unbuilt.copy(tmp_path / "workspace"), tmp_path / "shell"
    shell.write_text('#!/bin/sh\n/bin/sh "$@"\nexit\n')
    shell.chmod(0o755)
    script = "import time, cldiff.stages; cldiff.stages.begin(); open('begun', 'w').close(); time.sleep(600)"
    (workspace / "dvc.yaml").write_text(json.dumps({"stages": {"wait": {"cmd": f'python -c "{script}"'}}}))
    assert kill_dvc_at("begun", workspace, "wait", str(shell)).is_file()


def test_a_stage_stops_with_a_killed_dvc_and_experiments_lose_nothing(workspace, built):
    workspace.change({"train": {"predict": {"steps": 100_000}, "validations": 10_000}})
    checkpoint = kill_dvc_at(".cldiff/checkpoints/cldiff*.safetensors", workspace, TRAIN, "/bin/bash")
    download = workspace / ".cldiff/collect/download"
    download.parent.mkdir(exist_ok=True)
    download.write_bytes(b"a scan")
    kept = sha256(checkpoint)

    workspace.run("git", "restore", ".")
    shutil.copy(built / WEIGHTS, workspace / "start.safetensors")
    changes = ("-S", "train.predict.steps=2", "-S", "train.start_from=start.safetensors")
    workspace.run("dvc", "exp", "run", "--temp", "--name", "short", *changes, "evaluate@cldiff-4")
    assert (sha256(checkpoint), download.read_bytes()) == (kept, b"a scan")
    assert {run.data.params["train.predict.steps"] for run in workspace.runs("cldiff-x4")} == {"20", "100000", "2"}

    assert ran(workspace.run("dvc", "exp", "run", *changes, "evaluate@cldiff-4")) == ["check"]
    assert not workspace.in_git([built / WEIGHTS, workspace / WEIGHTS, *workspace.path.glob("data/originals/*/*.png")])
    assert (sha256(checkpoint), download.read_bytes()) == (kept, b"a scan")
    assert json.loads((workspace / "data/models/cldiff-x4/run.json").read_text())["recipe"]["predict"]["steps"] == 2
