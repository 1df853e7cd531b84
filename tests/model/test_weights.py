import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from cldiff import CLDiffError
from cldiff.model import weights
from tests.model.tiny import TINY, tiny


@pytest.mark.parametrize("kind", ["refine", "pixel", "swinir"])
def test_a_file_holds_everything_needed_to_enlarge(tmp_path, kind):
    network, path, low = tiny(2, kind=kind).half().float(), tmp_path / "w.safetensors", torch.rand(1, 3, 8, 8)
    weights.save(network, path)
    loaded = weights.load(path, torch.device("cpu"), torch.float32)
    assert weights.is_ours(path)
    assert (loaded.architecture, loaded.scale) == (network.architecture, 2)
    results = [each.enlarge(low, texture=1, seed=0) for each in (loaded, network)]
    torch.testing.assert_close(*results, atol=1e-3, rtol=0)


def test_other_files_are_refused_by_name(tmp_path):
    save_file({"x": torch.zeros(1)}, tmp_path / "foreign")
    torch.save({"x": torch.zeros(1)}, tmp_path / "pickle")
    weights.save(tiny(), tmp_path / "whole")
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-100])
    for name in ("foreign", "pickle", "cut", "missing"):
        assert not weights.is_ours(tmp_path / name)
        with pytest.raises(CLDiffError, match=name):
            weights.load(tmp_path / name)


def test_a_later_format_is_named(tmp_path):
    save_file({"x": torch.zeros(1)}, tmp_path / "w", {"cldiff": json.dumps({"format": 3})})
    with pytest.raises(CLDiffError, match="format 3"):
        weights.load(tmp_path / "w")


def test_weights_of_format_1_give_the_result_that_they_gave(tmp_path):
    stored = Path(__file__).with_name("stored")
    network = weights.load(stored / "refine-format-1.safetensors", torch.device("cpu"), torch.float32)
    weights.save(network, tmp_path / "again")
    low = torch.rand(1, 3, 24, 24, generator=torch.Generator().manual_seed(0))
    for each in (network, weights.load(tmp_path / "again", torch.device("cpu"), torch.float32)):
        result = each.enlarge(low, texture=0.5, seed=1)
        np.testing.assert_allclose(result, np.load(stored / "refine-format-1.npy"), atol=1e-3)


def test_a_pixel_network_of_format_1_was_trained_at_its_sampling_steps(tmp_path):
    header = {"format": 1, "scale": 4, "architecture": TINY | {"kind": "pixel", "sampling_steps": 50}}
    save_file(dict(tiny(kind="pixel").named_parameters()), tmp_path / "w", {"cldiff": json.dumps(header)})
    assert weights.load(tmp_path / "w").schedule.steps == 50
