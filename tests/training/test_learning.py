import numpy as np
import pytest
import torch

from cldiff import CLDiffError
from cldiff.dataset.pairs.stage import PairSettings, make_pairs
from cldiff.files import read_json, read_jsonl
from cldiff.model import resample, weights
from cldiff.model.tensors import to_tensor
from cldiff.training.data import Pairs
from cldiff.training.optimizer import orthogonalise
from cldiff.training.recipe import Phase, Predict
from tests.training.running import ONLY_PREDICT, run


def history(workspace, metric, phase):
    rows = read_jsonl(workspace / "data/models/tiny-x4/history.jsonl")
    return [row[metric] for row in rows if metric in row and row["phase"] == phase]


def test_the_predictor_and_the_refiner_learn(workspace):
    run(workspace, predict={"steps": 140, "rate": 0.01}, diffuse={"steps": 100, "rate": 0.01}, validations=20, harsh=0)
    psnr, loss = history(workspace, "val_psnr", "predict"), history(workspace, "loss", "diffuse")
    assert psnr[-1] > psnr[0] + 0.3
    assert sum(loss[-30:]) < 0.96 * sum(loss[:30])


def ink_in_red(workspace):
    tiles = np.load(workspace / "data/tiles/train.npy")
    tiles[tiles[..., 0] < 100] = (190, 50, 40)
    np.save(workspace / "data/tiles/train.npy", tiles)
    make_pairs(PairSettings(degraded=1, seed=0), 4, workspace / "data/tiles", workspace / "data/pairs/x4")
    return tiles


def learn_colour(workspace, **changes):
    colour = {"steps": 60, "batch": 4, "patch": 16, "rate": 0.01, "candidates": 2} | changes
    return run(workspace, colour=colour, diffuse={"steps": 0}, polish={"steps": 0}, degraded=1, harsh=0)


def test_the_colourist_alone_learns_the_colour_that_compression_took(workspace):
    ink_in_red(workspace)
    before, after = (learn_colour(workspace, steps=steps) for steps in (0, 60))
    assert {name.split(".")[1] for name in before if not torch.equal(before[name], after[name])} == {"colourist"}
    loss = history(workspace, "loss", "colour")
    assert sum(loss[-15:]) < 0.9 * sum(loss[:15])


def test_weighting_seals_brings_red_ink_nearer_its_colour(workspace):
    high = to_tensor(list(ink_in_red(workspace)))
    low = to_tensor(list(np.load(workspace / "data/pairs/x4/low.npy")[:, 1]))

    def error(seals):
        learn_colour(workspace, seals=seals)
        network = weights.load(workspace / "data/models/tiny-x4/weights.safetensors", torch.device("cpu"))
        red, green, _ = (network.enlarge(low, texture=0, seed=0) - high).unbind(1)
        return (red - green)[high[:, 1] < 0.3].abs().mean()

    assert error(4) < 0.9 * error(1)


def test_the_papers_objective_learns(workspace):
    run(
        workspace,
        network={"kind": "pixel"},
        diffuse={"steps": 50},
        optimizer="adam",
        anneal=False,
        validations=10,
        harsh=0,
    )
    loss = history(workspace, "val_loss", "diffuse")
    assert loss[-1] < 0.7 * (2 / torch.pi) ** 0.5  # against the mean size of the noise


def test_swinir_trains_on_the_same_pairs(workspace):
    run(workspace, network={"kind": "swinir"}, predict={"steps": 4, "batch": 1, "rate": 0.0005})
    first, last = history(workspace, "val_psnr", "predict")
    assert last > first


def test_training_can_start_from_weights_which_bring_their_architecture(workspace):
    first = run(workspace, name="first-x4")
    start = str(workspace / "data/models/first-x{scale}/weights.safetensors")
    second = run(workspace, start_from=start, network={"widths": [24, 24]}, **ONLY_PREDICT)
    assert {name.split(".")[0] for name in first if not torch.equal(first[name], second[name])} == {"predictor"}
    assert read_json(workspace / "data/models/tiny-x4/run.json")["recipe"]["network"]["widths"] == [16, 16]
    with pytest.raises(CLDiffError, match="start_from"):
        run(workspace, start_from=start, network={"kind": "pixel"})


def test_a_patch_larger_than_the_tiles_takes_them_whole(workspace):
    pairs = Pairs(workspace / "data/tiles", workspace / "data/pairs/x4", torch.device("cpu"))
    assert pairs.batch(Phase(steps=1, batch=2, patch=256, rate=1), 0, 0, 0).high.shape == (2, 3, 128, 128)


def test_inputs_stay_aligned_with_their_ground_truth_through_crops_and_flips(workspace):
    pairs = Pairs(workspace / "data/tiles", workspace / "data/pairs/x4", torch.device("cpu"))
    for step in range(16):
        batch = pairs.batch(Phase(steps=1, batch=4, patch=16, rate=1), 0, 0, step)
        assert (resample.enlarge(batch.low, 4) - batch.high).abs().mean() < 0.07


def test_a_harsh_input_keeps_its_ground_truth_and_does_not_depend_on_the_sharing(workspace):
    pairs = Pairs(workspace / "data/tiles", workspace / "data/pairs/x4", torch.device("cpu"))
    phase = Phase(steps=1, batch=100, patch=16, rate=1)
    plain, harsh = (pairs.batch(phase, 0, 0, 0, harsh=share) for share in (0, 0.5))
    assert 35 < (plain.low != harsh.low).any((1, 2, 3)).sum() < 65
    torch.testing.assert_close(*(batch.high - resample.enlarge(batch.low, 4) for batch in (plain, harsh)))
    assert torch.equal(pairs.batch(phase, 0, 0, 0, slice(1, None, 2), 0.5).low, harsh.low[1::2])


def test_training_can_start_from_the_shipped_weights(workspace):
    adapted = run(workspace, start_from="shipped", predict={"rate": 1e-4}, **ONLY_PREDICT)
    shipped = weights.load(weights.shipped(4), torch.device("cpu"))
    moves = [(adapted[name] - value).abs().max() for name, value in shipped.named_parameters()]
    assert 0 < max(moves) < 0.01


def test_muon_evens_out_the_singular_values():
    matrices = torch.randn(2, 16, 40, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, 1.5, 16)[:, None]
    values = torch.linalg.svdvals(orthogonalise(matrices))
    assert values.min() > 0.6 and values.max() < 1.25


def test_candidates_favour_ink_and_keep_each_input_with_its_ground_truth(workspace):
    tiles = np.load(workspace / "data/tiles/train.npy")
    tiles[::2] = 190 + np.random.default_rng(0).integers(3, size=tiles[::2].shape)
    np.save(workspace / "data/tiles/train.npy", tiles)
    make_pairs(PairSettings(degraded=1, seed=0), 4, workspace / "data/tiles", workspace / "data/pairs/x4")
    pairs = Pairs(workspace / "data/tiles", workspace / "data/pairs/x4", torch.device("cpu"))
    for candidates, least, most in ((1, 0.35, 0.65), (4, 0.85, 0.99)):
        phase = Predict(steps=1, batch=200, patch=16, rate=1, candidates=candidates)
        batch = pairs.batch(phase, 0, 0, 0)
        assert least < (batch.high.std((1, 2, 3)) > 0.05).float().mean() < most
        assert torch.equal(pairs.batch(phase, 1, 0, 0).high, batch.high)
        assert (resample.enlarge(batch.low, 4) - batch.high).abs().mean() < 0.07
        assert torch.equal(pairs.batch(phase, 0, 0, 0, slice(1, None, 2)).high, batch.high[1::2])
