from dataclasses import replace

import numpy as np
import pytest
import torch

from cldiff.dataset.tiles.store import read_png, write_png
from cldiff.errors import CLDiffError
from cldiff.evaluation.scores import Scores
from cldiff.evaluation.scoring import pictures
from cldiff.evaluation.scoring.evaluate import chart_ruined, evaluate, score
from cldiff.evaluation.scoring.perceptual import Vgg
from cldiff.files import read_json, write_json, write_jsonl
from cldiff.methods import load
from cldiff.methods.built_in import Bicubic
from tests.evaluation.helpers import SETTINGS, network, psnr, strokes, with_seal, write_data

TRUTHS = {("val", "a"): strokes(0), ("test", "b"): strokes(1), ("test", "山水 v1.2"): strokes(2, 40, 56)}


@pytest.fixture
def run(tmp_path):
    def run(method, out="scores", featured=False, truths=TRUTHS, seen=(), **changes):
        write_data(tmp_path, truths, [method.scale], seen)
        folders = tmp_path / "tiles", tmp_path / f"pairs/x{method.scale}", tmp_path / out
        evaluate("method", method, replace(SETTINGS, **changes), *folders, featured=featured, unseen_only=bool(seen))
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
    assert read_json(tmp_path / "scores/metrics.json")["psnr_faithful"] == round(summary["test/clean/faithful/psnr"], 4)
    assert (len(scores.rows), scores.perceptual_metric, scores.data_version) == (9, "texture_error", "v1")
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
    assert batches == [3, 6, 1]  # The last is the chart.
    assert scores.textures == {"faithful": 1, "default": 1}


def test_more_sampling_steps_than_a_network_has_are_refused(run):
    with pytest.raises(CLDiffError, match=r"evaluate\.sampling_steps must be at most timesteps, which is 4"):
        run(network(kind="pixel", timesteps=4), featured=True, sampling_steps=(1, 8))


def test_lpips_reads_a_local_file_and_passes_each_ground_truth_through_it_once(run, vgg_weights, monkeypatch):
    passes, features = [], Vgg.features
    monkeypatch.setattr(Vgg, "features", lambda vgg, pixels: passes.append(pixels) or features(vgg, pixels))
    truths = {("val", "blank"): np.full((32, 32, 3), 200, np.uint8), ("test", "b"): strokes(1)}
    local = {"lpips": True, "vgg_weights": vgg_weights, "batch": 2}
    scores = run(load("bicubic", 4), truths=truths, **local)
    assert scores.perceptual_metric == "lpips"
    assert scores.mean("lpips", "test", "default") > scores.mean("lpips", "val", "default", "clean") == 0
    assert scores.mean("frechet", "test", "default") > 0
    assert len(passes) == len(truths) + len(scores.rows)


def test_a_result_that_is_not_finite_is_never_scored(run):
    method = network()
    for weights in method.parameters():
        torch.nn.init.constant_(weights, torch.nan)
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
    write_json(tmp_path / "scores/about.json", {"format": 3})
    with pytest.raises(CLDiffError, match="format 3"):
        Scores.read(tmp_path / "scores")


def test_scores_of_format_1_open(tmp_path):
    about = {"name": "cldiff-x4", "scale": 4, "device": "CPU", "data_version": "v", "inputs": ["clean"], "steps": 3}
    write_json(tmp_path / "about.json", {"format": 1, **about, "textures": {"faithful": 0.0, "default": 0.5}})
    row = {"split": "test", "input": "clean", "image": "a", "steps": 3, "texture_error": 0.7, "grid": 1.1}
    write_jsonl(tmp_path / "scores.jsonl", [row | {"texture": 0.0, "psnr": 28.0}, row | {"texture": 0.5, "psnr": 27.0}])
    scores = Scores.read(tmp_path)
    expected = {"psnr_faithful": 28, "psnr_default": 27, "texture_error_default": 0.7, "grid_default": 1.1}
    assert (scores.headline(), scores.failed_checks()) == (expected, [])


def test_seal_error_is_scored_from_jpeg_input_on_the_scans_that_have_a_seal(run, tmp_path):
    write_png(tmp_path / "tiles/seals/test/b.png", with_seal(strokes(5)))
    scores = run(load("bicubic", 4))
    assert list(scores.values("seal_error", "test", "faithful")) == [("jpeg", "b")]
    assert scores.headline()["seal_error_faithful"] > 10
    assert [name for name in scores.summary() if "seal" in name] == [
        "test/jpeg/faithful/seal_error",
        "test/jpeg/default/seal_error",
    ]


def test_images_that_the_shipped_models_trained_on_are_kept_out_of_the_means_and_pictures(run, tmp_path):
    scores = run(load("bicubic", 4), seen=["a", "b"])
    assert len(scores.rows) == 9
    (value,) = scores.values("psnr", "test", "faithful", "clean").values()
    headline = read_json(tmp_path / "scores/metrics.json")
    assert headline["psnr_faithful"] == round(value, 4) and "val_psnr_faithful" not in headline
    sheet = read_png(tmp_path / "scores/comparison.png")
    np.testing.assert_array_equal(pictures.cell(sheet, 0, 2, 40), TRUTHS["test", "山水 v1.2"][:, :40])


def test_a_collection_without_validation_images_is_scored(run):
    scores = run(load("bicubic", 2), truths={("test", "b"): strokes(1)})
    assert "psnr_faithful" in scores.headline() and not scores.values("psnr", "val", "faithful")


class Woven(Bicubic):
    default_texture = 0.5

    def enlarge(self, low, *, texture, seed):
        result = super().enlarge(low, texture=0, seed=0)
        threads = torch.randn(2, result.shape[-1], generator=torch.Generator().manual_seed(0))
        return result + texture * 0.04 * (threads[0] + threads[1, :, None])


class Speckled(Bicubic):
    def enlarge(self, low, *, texture, seed):
        result = super().enlarge(low, texture=0, seed=0)
        saturated = result.amax(1, keepdim=True) - result.amin(1, keepdim=True) > 0.9
        return result + 0.3 * saturated * torch.randn(result.shape, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("kind, faults", [(Bicubic, []), (Woven, ["mesh"]), (Speckled, ["saturated-colour"])])
def test_the_checks_fail_a_mesh_and_ruined_colours(tmp_path, kind, faults):
    write_data(tmp_path, {("val", "a"): strokes(0, 96, 96)}, [4])
    method = kind(4, torch.device("cpu"))
    failed = score("method", method, SETTINGS, tmp_path / "tiles", tmp_path / "pairs/x4", ["val"]).failed_checks()
    assert len(failed) == len(faults) and all(word in line for word, line in zip(faults, failed, strict=True))


@pytest.mark.parametrize("scale", [2, 4])
def test_a_published_network_passes_the_saturated_colour_check(reference, scale):
    assert chart_ruined(load(reference / f"peers/dctlsa_x{scale}.pth")) < 0.005
