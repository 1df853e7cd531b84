import pytest
import torch

from cldiff import CLDiffError
from cldiff.settings import from_plain, merged
from cldiff.training.recipe import Recipe
from tests.training.conftest import RECIPE
from tests.training.running import run


def check(train, variant):
    base = merged(RECIPE, train)
    from_plain(Recipe, merged(base, variant)).check_against(from_plain(Recipe, base))


@pytest.mark.parametrize(
    ("train", "variant", "setting"),
    [
        ({"start_from": "shipped"}, {"network": {"attention": "none"}}, "network.attention"),
        ({}, {"start_from": "shipped", "network": {"sampling_steps": 9}}, "network.sampling_steps"),
        ({"start_from": "shipped", "reuse": "predictor"}, {"network": {"widths": [8, 8]}}, "network.widths"),
        ({}, {"network": {"kind": "swinir", "attention": "none"}}, "network.attention"),
        ({}, {"network": {"timesteps": 100}}, "network.timesteps"),
        ({"network": {"kind": "pixel"}}, {"predict": {"steps": 9}}, "predict.steps"),
        ({"polish": {"steps": 0}}, {"polish": {"fidelity": 9}}, "polish.fidelity"),
    ],
)
def test_a_change_without_effect_is_refused(train, variant, setting):
    with pytest.raises(ValueError, match=f"{setting} would have no effect"):
        check(train, variant)


def test_a_new_refiner_can_be_trained_on_a_kept_predictor(workspace):
    first = run(workspace, name="first-x4")
    start = {"start_from": str(workspace / "data/models/first-x4/weights.safetensors"), "reuse": "predictor"}
    changes = {"network": {"refiner_widths": [8, 8]}, "predict": {"steps": 0}}
    check(start, changes)
    second = run(workspace, **start, **changes)
    assert all(torch.equal(value, second[name]) for name, value in first.items() if name.startswith("predictor"))
    assert len(second["refiner.stem.bias"]) == 8
    with pytest.raises(CLDiffError, match="attention must be energy"):
        run(workspace, **start, network={"attention": "none"})


def test_a_refiner_at_the_inputs_resolution_trains(workspace):
    assert "refiner.context.weight" in run(workspace, network={"refiner": "input"})
