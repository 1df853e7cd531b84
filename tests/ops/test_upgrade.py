"""A workspace that the last release built, taken over by this code in another virtual environment."""

import json
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from cldiff import config
from cldiff.files import read_json, read_jsonl
from tests.ops.workspaces import ROOT, TRAIN, WEIGHTS, Installation, Workspace, build_wheel, ran, write_scans

RELEASE = "0bd8e19"
SETTINGS = {
    "dedupe": {"min_side": 64},
    "augment": {"tile": 64, "tiles": 16, "held_out": 64},
    "scales": [4],
    "train": {
        "network": {"widths": [8, 8], "refiner_widths": [8, 8]},
        "predict": {"steps": 4, "batch": 2, "patch": 16},
        "diffuse": {"steps": 2, "batch": 2, "patch": 16},
        "optimizer": "adam",
    },
    "variants": {"cldiff": {}},
    "evaluate": {"degraded_inputs": []},
}
RENDER = "from cldiff import presets; open('params.yaml', 'w').write(presets.render('demo', {}))"
ENLARGE = f"""
import mlflow, numpy
from cldiff import Upscaler
low = numpy.random.default_rng(0).integers(0, 256, (20, 28, 3), dtype=numpy.uint8)
large = Upscaler.load("{WEIGHTS}")(low, texture=0)
assert large.shape == (80, 112, 3)
assert (Upscaler.load("models:/cldiff-x4@champion")(low, texture=0) == large).all()
assert (mlflow.pyfunc.load_model("models:/cldiff-x4/1").predict(low, params={{"texture": 0.0}}) == large).all()
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Built and committed, with one experiment. `scans` is its only source."""
    folder = tmp_path_factory.mktemp("released")
    if subprocess.run(["git", "archive", "-o", folder / "source.zip", RELEASE], cwd=ROOT).returncode:
        pytest.skip("this clone lacks the history of the last release")
    shutil.unpack_archive(folder / "source.zip", folder / "source")
    wheel = build_wheel(folder / "source", folder)
    workspace = Installation(folder / "venv", wheel).init(folder / "workspace")
    workspace.scans = write_scans(folder / "scans")
    sources = {"mine": {"kind": "folder", "path": str(workspace.scans)}}
    workspace.run("python", "-c", RENDER.format(SETTINGS | {"sources": sources}))
    workspace.run("dvc", "repro")
    workspace.commit()
    workspace.run("dvc", "exp", "run", "--name", "leaky", "-S", "schedule.timezone=Asia/Taipei")
    workspace.run("git", "restore", ".")
    return workspace


def sides(workspace):
    return {row["sha256"]: row["split"] for row in read_jsonl(workspace / "data/works/works.jsonl")}


def test_every_preset_of_the_release_is_still_valid(released):
    script = "import json; from cldiff.presets import *; print(json.dumps({name: render(name) for name in names()}))"
    texts = json.loads(released.run("python", "-c", script))
    assert len(texts) == 8
    for name, text in texts.items():
        assert config.parse(YAML(typ="safe").load(text), name).methods


def test_all_that_it_stored_opens_and_its_old_code_never_runs(released, installation, tmp_path):
    workspace = Workspace(released.copy(tmp_path / "workspace").path, installation)
    assert "run `cldiff init .`" in workspace.run("dvc", "repro", "--force", "check", fails=True)
    assert "run `cldiff init .`" in workspace.run("python", "-m", "flows", "retrain", fails=True)

    (workspace / "notes.txt").write_text("mine")
    workspace.run("git", "add", "notes.txt")
    workspace.run("cldiff", "init", ".")
    assert read_json(workspace / "workspace.json")["format"] == 2
    assert workspace.run("git", "status", "--short") == "A  notes.txt\n"
    assert not [path for path in workspace.path.rglob("*") if path.is_symlink()]
    for name in ("params.yaml", "data/splits.jsonl", WEIGHTS):
        assert (workspace / name).read_bytes() == (released / name).read_bytes()
    workspace.run("python", "-c", ENLARGE)

    assert {"dedupe", TRAIN, "publish"} <= set(ran(workspace.run("dvc", "repro")))
    assert sides(workspace) == sides(released)
    assert [version.run_id for version in workspace.versions()][:1] == [released.versions()[0].run_id]


@pytest.mark.parametrize("checkout", [False, True])
def test_a_broken_workspace_is_mended_and_its_scans_leave_git(checkout, released, installation, tmp_path):
    workspace, scans = released.copy(tmp_path / "workspace"), sorted(released.scans.iterdir())
    assert workspace.in_git(scans) == scans
    workspace.run("dvc", "exp", "apply", "leaky", fails=True)
    assert not any((workspace / name).is_symlink() for name in ("cldiff", "data/inputs/sources.mine.path"))
    if checkout:
        shutil.rmtree(workspace / "cldiff")
        (workspace / "workspace.json").unlink()
        shutil.copytree(
            installation.packages / "cldiff", workspace / "cldiff", ignore=shutil.ignore_patterns("dvc.yaml")
        )
        for name in ("dvc.yaml", "pyproject.toml"):
            shutil.copy(ROOT / name, workspace.path)

    workspace = Workspace(workspace.path, installation)
    output = workspace.run("cldiff", "init", ".")
    assert "Git holds copies of your scans" in output and "/leaky" in output
    workspace.run("sh", "-ec", "\n".join(line for line in output.splitlines() if line.startswith("  git ")))
    assert workspace.in_git(scans) == []
    assert "scans" not in workspace.run("cldiff", "init", ".")
    assert (workspace / "cldiff").exists() == checkout

    workspace.run("dvc", "exp", "run", "--name", "sound", "crawl@mine")
    workspace.run("dvc", "exp", "apply", "sound")
    assert ran(workspace.run("dvc", "repro", "crawl@mine")) == ["check"]
    assert workspace.in_git(scans) == [] and sorted(released.scans.iterdir()) == scans
