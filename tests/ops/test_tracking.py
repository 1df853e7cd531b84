"""MLflow's store: using its models, losing it, and filling it again."""

import shutil

import numpy as np
from PIL import Image

from cldiff.files import read_json, sha256
from tests.ops.workspaces import TRAIN, WEIGHTS, free_port

PREDICT = """
import mlflow, numpy
from PIL import Image
model = mlflow.pyfunc.load_model("models:/cldiff-x4@champion")
large = model.predict(numpy.asarray(Image.open("in.png")), params={"texture": 1.0, "seed": 3})
Image.fromarray(large).save("pyfunc.png")
"""


def publish(workspace):
    return workspace.run("python", "-m", "cldiff.stages", "publish")


def test_a_moved_workspace_serves_its_champion_to_the_command_and_to_pyfunc(workspace):
    workspace.mlflow().set_registered_model_alias("cldiff-x4", "champion", "1")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (20, 28, 3), dtype=np.uint8)).save(workspace / "in.png")
    options = ("--model", "models:/cldiff-x4@champion", "--texture", "1", "--seed", "3")
    workspace.run("cldiff", "upscale", "in.png", "-o", "command.png", *options)
    workspace.run("python", "-c", PREDICT)
    command, pyfunc = (np.asarray(Image.open(workspace / name)) for name in ("command.png", "pyfunc.png"))
    assert command.shape == (80, 112, 3)
    assert np.array_equal(command, pyfunc)
    assert b"models:/cldiff-x4/1" in Image.open(workspace / "command.png").info["xmp"]
    assert not list(workspace.path.glob("mlruns/**/*.pkl"))


def test_a_version_carries_its_data_commit_and_scores(built):
    (version,) = built.versions()
    assert version.tags["weights"] == sha256(built / WEIGHTS)
    assert version.tags["data_version"] == read_json(built / "data/tiles/tiles.json")["version"]
    assert version.tags["commit"] == built.run("git", "rev-parse", "HEAD~").strip()
    (run,) = built.runs("cldiff-x4")
    assert float(version.tags["val/all/faithful/psnr"]) == run.data.metrics["val/all/faithful/psnr"]
    for name, value in read_json(built / "data/metrics/cldiff-x4.json").items():
        assert name.endswith(("_faithful", "_default")) and run.data.metrics[name] == value
    assert "synthetic" in version.tags["data"]


def test_what_a_person_does_in_mlflow_is_seen_and_not_undone(workspace):
    client = workspace.mlflow()
    publish(workspace)
    assert "mlflow.tracking" not in workspace.run("python", "-X", "importtime", "-m", "cldiff.stages", "publish")

    client.delete_model_version("cldiff-x4", "1")
    assert "a person deleted it" in publish(workspace)
    assert workspace.versions() == []

    for run in [*workspace.runs("cldiff-x4"), *workspace.runs("bicubic-x4")]:
        client.delete_run(run.info.run_id)
    publish(workspace)
    assert workspace.versions() == workspace.runs("cldiff-x4") == workspace.runs("bicubic-x4") == []


def test_an_unreachable_server_loses_no_training_and_a_lost_store_is_refilled(workspace, built):
    shutil.rmtree(workspace / "mlruns")
    (workspace / "mlflow.db").unlink()
    down = {"MLFLOW_TRACKING_URI": f"http://me:secret@127.0.0.1:{free_port()}"}
    output = workspace.run("dvc", "repro", "--force", "--single-item", TRAIN, "publish", fails=True, **down)
    assert "without live curves" in output and "failed to reproduce 'publish'" in output
    assert "secret" not in output and "Traceback" not in output
    assert sha256(workspace / WEIGHTS) == sha256(built / WEIGHTS)

    workspace.run("dvc", "repro", "--force", "--single-item", "publish")
    (run,), (original,) = workspace.runs("cldiff-x4"), built.runs("cldiff-x4")
    assert run.data.params == original.data.params
    assert run.data.metrics | {"training_seconds": 0} == original.data.metrics | {"training_seconds": 0}
    assert workspace.versions()[0].tags | {"commit": ""} == built.versions()[0].tags | {"commit": ""}
