"""`dvc repro` in a workspace made by an installed wheel."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cldiff.files import read_json, read_jsonl, sha256
from tests.ops.workspaces import ROOT, TRAIN, WEIGHTS, free_port, ran


def test_it_ends_with_scores_in_mlflow_and_says_where(built):
    assert ran(built.output)[-2:] == ["publish", "summary"]
    assert (built / "data/report/answer.txt").read_text().strip() in built.output.split("Running stage")[-1]
    assert "cldiff serve" in built.output and "index.html" in built.output and "synthetic" in built.output
    for method in ("cldiff-x4", "bicubic-x4"):
        (run,) = built.runs(method)
        assert run.info.status == "FINISHED"
        assert (
            run.data.metrics["psnr_faithful"]
            == read_json(built / f"data/scores/{method}/metrics.json")["psnr_faithful"]
        )
        assert run.data.tags["data_version"] == read_json(built / "data/tiles/tiles.json")["version"]
    (run,) = built.runs("cldiff-x4")
    assert run.data.params["train.predict.steps"] == "20"
    history = [row for row in read_jsonl(built / "data/models/cldiff-x4/history.jsonl") if row["phase"] == "predict"]
    curve = built.mlflow().get_metric_history(run.info.run_id, "predict/loss")
    assert sorted((point.step, point.value) for point in curve) == [(row["step"], row["loss"]) for row in history]
    artifacts = built / "mlruns/cldiff" / run.info.run_id / "artifacts"
    assert (artifacts / "comparison.png").is_file()
    with (artifacts / "per-image.csv").open() as file:
        assert len(list(csv.DictReader(file))) == len(read_jsonl(built / "data/scores/cldiff-x4/scores.jsonl"))


def test_a_second_run_does_nothing_and_dvc_shows_metrics_and_plots(workspace):
    assert ran(workspace.run("dvc", "repro")) == ["check"]
    imports = workspace.run("python", "-X", "importtime", "-m", "cldiff.stages", "check")
    assert not {"numpy", "ruamel.yaml", "cldiff.config"} & set(imports.split())
    assert workspace.run("git", "status", "--short") == ""
    metrics = json.loads(workspace.run("dvc", "metrics", "show", "--json"))[""]["data"]
    assert metrics["data/metrics/bicubic-x4.json"]["data"]["psnr_faithful"] > 15
    plots = json.loads(workspace.run("dvc", "plots", "show", "--json"))
    assert "errors" not in plots
    assert {"data/plots/cldiff-x4.json", "data/plots/cldiff-x4.training.json"} <= set(plots["data"])


@pytest.mark.parametrize(
    ("changes", "stages"),
    [
        ({"schedule": {"cron": None}, "pairs": {"seed": 1}}, {"pairs@4"}),
        ({"train": {"seed": 1}}, {TRAIN}),
        (
            {"evaluate": {"seed": 1}, "tracking": {"model": "other"}},
            {"evaluate@cldiff-4", "baseline@bicubic-4", "publish"},
        ),
    ],
)
def test_a_changed_setting_touches_only_its_stages(workspace, changes, stages):
    workspace.change(changes)
    assert workspace.stale() == stages


def test_a_bad_setting_stops_before_any_work(workspace):
    workspace.change({"pairs": {"seed": 1}, "variants": {"cldiff": {"predict": {"stesp": 1}}}})
    output = workspace.run("dvc", "repro", fails=True)
    assert "variants.cldiff.predict.stesp: no such setting; did you mean steps?" in output
    assert ran(output) == ["check"] and "Traceback" not in output
    assert (workspace / WEIGHTS).exists()


def test_weights_are_watched_by_their_content_even_where_check_is_left_out(workspace, tmp_path):
    start = Path(shutil.copy(workspace / WEIGHTS, tmp_path / "start-x4.safetensors"))
    workspace.change({"train": {"start_from": str(tmp_path / "start-x{scale}.safetensors")}})
    workspace.run("dvc", "repro", "check")
    workspace.run("dvc", "commit", "--force", TRAIN)
    start.touch()
    workspace.run("dvc", "repro", "check")
    assert TRAIN not in workspace.stale()
    start.write_bytes(b"other weights")
    workspace.run("dvc", "repro", "--force", "--single-item", "crawl@sample")
    assert TRAIN in workspace.stale()


def test_an_incomplete_source_is_tried_again_and_named_last(workspace):
    closed = {"kind": "met", "url": f"http://127.0.0.1:{free_port()}"}
    workspace.change({"sources": {"museum": closed}, "collect": {"retries": 0, "gap": 0}})
    workspace.run("dvc", "repro", "dedupe")
    workspace.run("dvc", "commit", "--force", "report")
    output = workspace.run("dvc", "repro")
    assert ran(output) == ["check", "crawl@museum", "fetch@museum", "summary"]
    assert "WARNING: museum is incomplete" in output.split("Running stage")[-1]


def test_a_removed_method_leaves_no_scores_behind_but_a_users_folder_stays(workspace):
    (workspace / "data/scores/notes").mkdir()
    workspace.change({"baselines": []})
    workspace.run("dvc", "repro", "check")
    assert {path.name for path in (workspace / "data/scores").iterdir()} == {"cldiff-x4", "notes"}


def test_another_interpreter_in_a_clone_is_told_to_activate_the_environment():
    done = subprocess.run([sys.executable, "-S", "-m", "cldiff.stages", "check"], cwd=ROOT, capture_output=True)
    assert b"activate the environment" in done.stderr


def test_training_needs_none_of_the_three_tools(workspace, built):
    block = "import sys; sys.modules.update(dict.fromkeys(['dvc', 'prefect', 'mlflow']))"
    script = f"{block}; from cldiff.stages.__main__ import main; main()"
    assert "without live curves" in workspace.run("python", "-c", script, "train", "cldiff", "4")
    assert sha256(workspace / WEIGHTS) == sha256(built / WEIGHTS)
