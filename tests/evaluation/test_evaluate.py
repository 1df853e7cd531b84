from dataclasses import replace

import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import save_file

from cldiff.dataset.tiles.store import read_png
from cldiff.errors import CLDiffError
from cldiff.evaluation.scores import Scores
from cldiff.evaluation.scoring import pictures
from cldiff.evaluation.scoring.evaluate import evaluate
from cldiff.files import read_json, write_json
from cldiff.methods import load
from tests.evaluation.helpers import SETTINGS, network, psnr, strokes, write_data

TRUTHS = {("val", "a"): strokes(0), ("test", "b"): strokes(1), ("test", "山水 v1.2"): strokes(2, 40, 56)}


@pytest.fixture
def run(tmp_path):
    def run(method, out="scores", featured=False, truths=TRUTHS, **changes):
        write_data(tmp_path, truths, [method.scale])
        folders = tmp_path / "tiles", tmp_path / f"pairs/x{method.scale}", tmp_path / out
        evaluate("method", method, replace(SETTINGS, **changes), *folders, featured=featured)
        return Scores.read(tmp_path / out)

    return run


def test_each_image_gets_its_own_score_and_the_summary_is_their_mean(run, tmp_path):
    bicubic = load("bicubic", 4)
    scores = run(bicubic)
    expected = {("clean", name): psnr(bicubic, truth) for (split, name), truth in TRUTHS.items() if split == "test"}
    assert scores.values("psnr", "test", "faithful", "clean") == pytest.approx(expected)
    assert scores.values("psnr", "test", "default", "clean") == pytest.approx(expected)
    summary = scores.summary()
    assert summary["test/clean/faithful/psnr"] == pytest.approx(np.mean(list(expected.values())))
    assert summary["test/scan/faithful/psnr"] < summary["test/clean/faithful/psnr"]
    assert read_json(tmp_path / "scores/metrics.json")["psnr"] == round(summary["test/clean/faithful/psnr"], 4)
    assert (len(scores.rows), scores.look, scores.data_version) == (9, "texture_error", "v1")
    sheet, truth = read_png(tmp_path / "scores/comparison.png"), TRUTHS["test", "b"]
    np.testing.assert_array_equal(pictures.cell(sheet, 0, 2, 48), truth)


def test_a_rerun_writes_the_same_bytes_and_the_batch_size_changes_no_score(run, tmp_path):
    first, _, single = run(network(), "first"), run(network(), "second"), run(network(), "single", batch=1)
    for path in (tmp_path / "first").iterdir():
        assert path.read_bytes() == (tmp_path / "second" / path.name).read_bytes()
    assert single.values("psnr", "test", "default") == pytest.approx(first.values("psnr", "test", "default"), abs=0.01)


def test_only_the_featured_method_is_scored_at_other_step_counts(run):
    method = network()
    plain, featured = (run(method, featured=flag, sampling_steps=(1, 2, 4)) for flag in (False, True))
    assert {(row["texture"], row["steps"]) for row in plain.rows} == {(0, 2), (0.5, 2)}
    assert {(row["texture"], row["steps"]) for row in featured.rows} == {(0, 2), (0.5, 2), (0.5, 1), (0.5, 4)}
    assert featured.summary() == plain.summary()
    assert featured.values("psnr", "test", "default", "clean", 4) != plain.values("psnr", "test", "default", "clean")
    assert method.sampling_steps == 2


def test_a_pixel_network_samples_each_input_once_in_batches_of_one_size(run):
    method, batches = network(kind="pixel", sampling_steps=1), []
    method.stem.register_forward_hook(lambda module, inputs, output: batches.append(len(output)))
    scores = run(method, batch=8)
    assert batches == [6, 3]
    assert scores.textures == {"faithful": 1, "default": 1}


def test_lpips_reads_half_precision_features_from_a_local_file(run, tmp_path):
    features = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"]).half().state_dict()
    save_file({f"features.{name}": tensor for name, tensor in features.items()}, tmp_path / "vgg.safetensors")
    truths = {("val", "blank"): np.full((32, 32, 3), 200, np.uint8), ("test", "b"): strokes(1)}
    local = {"lpips": True, "vgg_weights": tmp_path / "vgg.safetensors", "degraded_inputs": ()}
    scores = run(load("bicubic", 4), truths=truths, **local)
    assert scores.look == "lpips"
    assert scores.mean("lpips", "test", "default") > scores.mean("lpips", "val", "default") == 0


def test_a_result_that_is_not_finite_is_never_scored(run):
    method = network()
    torch.nn.init.constant_(method.predictor.head.weight, torch.nan)
    with pytest.raises(CLDiffError, match="not finite"):
        run(method)


@pytest.mark.parametrize(
    "truths, message",
    [
        ({("val", "a"): strokes(0)}, "no images"),
        ({**TRUTHS, ("test", "c"): strokes(0, 16, 48)}, r"c\.png is too small"),
    ],
)
def test_unusable_held_out_data_is_named(run, truths, message):
    with pytest.raises(CLDiffError, match=message):
        run(load("bicubic", 4), truths=truths)


def test_scores_of_another_format_are_refused(run, tmp_path):
    run(load("bicubic", 2))
    write_json(tmp_path / "scores/about.json", {"format": 2})
    with pytest.raises(CLDiffError, match="format 2"):
        Scores.read(tmp_path / "scores")
