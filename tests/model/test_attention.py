import math

import pytest
import torch
from torch.nn import functional as F

from cldiff.model.attention import ChannelAttention, EnergyAttention, SpatialAttention, energy_gate
from cldiff.model.windows import WindowedGroupNorm, Windows

WHOLE = Windows(8)


@pytest.fixture
def x():
    torch.manual_seed(0)
    return torch.randn(1, 6, 4, 5)


def test_the_energy_function_on_a_worked_example():
    # The mean is 3 and the variance 3.5, so 1 / e = (o - 3)^2 / 14.0004 + 1 / 2.
    values = [1.0, 2.0, 3.0, 6.0]
    inverse_energies = [0.785706, 0.571427, 0.5, 1.142839]
    expected = [o / (1 + math.exp(-e)) for o, e in zip(values, inverse_energies, strict=True)]
    assert energy_gate(torch.tensor(values).view(1, 1, 2, 2), WHOLE).flatten().tolist() == pytest.approx(expected)


def test_channel_attention_is_equation_12(x):
    module, flat = ChannelAttention(6, WHOLE), x.view(6, -1)
    query, value, key = (layer.weight.flatten(1) for layer in (module.query, module.value, module.key))
    gate = torch.sigmoid(key @ ((value @ flat) @ (query @ flat).softmax(1).T) + module.key.bias[:, None])
    torch.testing.assert_close(module(x).view(6, -1), gate * flat)


def test_spatial_attention_is_equation_13(x):
    module, flat = SpatialAttention(6, WHOLE), x.view(6, -1)
    query, value = (layer.weight.flatten(1) for layer in (module.query, module.value))
    gate = torch.sigmoid((query @ flat).mean(1).softmax(0) @ (value @ flat + module.value.bias[:, None]))
    torch.testing.assert_close(module(x).view(6, -1), gate * flat)


@pytest.mark.parametrize(
    ("kind", "branches"),
    [
        ("energy", [ChannelAttention, SpatialAttention]),
        ("plain", [ChannelAttention, SpatialAttention]),
        ("channel", [ChannelAttention]),
        ("spatial", [SpatialAttention]),
    ],
)
def test_the_branches_add_up_as_in_equation_11(x, kind, branches):
    module = EnergyAttention(6, WHOLE, kind)
    assert [type(branch) for branch in module.branches] == branches
    parts = [branch(x) if kind == "plain" else energy_gate(branch(x), WHOLE) for branch in module.branches]
    torch.testing.assert_close(module(x), sum(parts))


def test_attention_sees_no_further_than_the_next_window():
    torch.manual_seed(0)
    module, x = EnergyAttention(6, Windows(4), "energy"), torch.randn(1, 6, 8, 32)
    torch.testing.assert_close(module(x[..., :16])[..., :8], module(x)[..., :8])


def test_windowed_group_norm_is_group_norm_where_the_windows_agree(x):
    window = x[..., :4]
    result = WindowedGroupNorm(3, 6, Windows(4))(window.repeat(1, 1, 2, 3))
    torch.testing.assert_close(result, F.group_norm(window, 3).repeat(1, 1, 2, 3))
