"""`cldiff init`, and a workspace's ties to the installed package."""

import os
import subprocess
import sys

import pytest

from cldiff import CLDiffError, telemetry
from cldiff.files import read_json, sha256, write_json
from cldiff.workspace import create, template, upgrade
from tests.ops.workspaces import ROOT, TRAIN, WEIGHTS, Installation, Workspace, copy_project, ran


def test_a_clone_pulls_the_same_model_and_a_new_release_reruns_only_what_changed(workspace, tmp_path):
    elsewhere = Installation(tmp_path / "venv", f"git+{copy_project(tmp_path / 'source').as_uri()}")
    workspace.run("dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf")
    workspace.run("dvc", "push")
    workspace.commit()
    clone = Workspace(workspace.clone(tmp_path / "clone").path, elsewhere)
    clone.run("dvc", "pull")
    assert sha256(clone / WEIGHTS) == sha256(workspace / WEIGHTS)
    assert ran(clone.run("dvc", "repro")) == ["check"]

    package = elsewhere.packages / "cldiff"
    for name in ("dataset/tiles/filter.py", "images/writing.py", "upscale/upscaler.py", "template/dvc.yaml"):
        with (package / name).open("a") as file:
            file.write("# A new release.\n")
    assert "run `cldiff init .`" in clone.run("dvc", "repro", fails=True)
    clone.run("cldiff", "init", ".")
    assert (clone / "dvc.yaml").read_text() == (package / "template/dvc.yaml").read_text()
    stages = ran(clone.run("dvc", "repro", TRAIN))
    assert "augment" in stages and TRAIN not in stages


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(CLDiffError, match=r"already has params\.yaml"):
        create.create(tmp_path, "demo")
    with pytest.raises(CLDiffError, match="choose from demo, "):
        create.create(tmp_path / "new", "../params")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("params.yaml", "mine")]


def test_an_update_keeps_the_users_edits(tmp_path):
    create.create(tmp_path, "demo")
    for name in ("params.yaml", "dvc.yaml", "prefect.yaml"):
        (tmp_path / name).write_text(f"my {name}")
    stamp = read_json(tmp_path / template.STAMP)
    stamp["files"]["dvc.yaml"] = "of an older release"
    write_json(tmp_path / template.STAMP, stamp)
    (told,) = upgrade.upgrade(tmp_path)
    (backup,) = tmp_path.glob("*.old")
    assert backup.name in told
    assert backup.read_text() == "my dvc.yaml"
    assert (tmp_path / "dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()
    assert [(tmp_path / name).read_text() for name in ("params.yaml", "prefect.yaml")] == [
        "my params.yaml",
        "my prefect.yaml",
    ]


def test_a_workspace_of_another_format_is_refused(tmp_path):
    write_json(tmp_path / template.STAMP, {"format": 3, "files": {}})
    with pytest.raises(CLDiffError, match="has format 3"):
        template.check_current(tmp_path)


@pytest.mark.parametrize("module", ["flows", "cldiff.tracking"])
def test_telemetry_is_off_before_a_tool_is_imported(module, tmp_path):
    env = {key: value for key, value in os.environ.items() if key not in telemetry.OFF} | {"PYTHONPATH": str(ROOT)}
    script = (
        f"import os, sys, {module}; assert not {{'prefect', 'mlflow', 'dvc'}} & set(sys.modules);"
        "print(os.environ['DO_NOT_TRACK'], os.environ['MLFLOW_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=env, cwd=tmp_path, text=True) == "1 true\n"
