import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cldiff import CLDiffError
from cldiff.model import colour, resample
from cldiff.model.attention import EnergyAttention
from cldiff.model.device import best_device, exact_inference
from cldiff.model.noise import NoiseField
from cldiff.model.refine import without_grid
from tests.model.tiny import tiny

TINT = torch.tensor([1, 0.9, 0.8]).view(3, 1, 1)


def picture(height, width):
    return torch.rand(1, 1, height, width, generator=torch.Generator().manual_seed(0)).expand(1, 3, -1, -1) * TINT


@given(st.sampled_from(["refine", "pixel"]), st.sampled_from([2, 4]), st.integers(1, 40), st.integers(1, 40))
def test_any_size_is_enlarged(kind, scale, height, width):
    result = tiny(scale, kind=kind).enlarge(picture(height, width), texture=1, seed=0)
    assert result.shape == (1, 3, height * scale, width * scale)
    assert result.isfinite().all()


@pytest.mark.parametrize("refiner", ["output", "input"])
def test_texture_scales_one_seeded_sample_of_luma_alone(refiner):
    network, low = tiny(refiner=refiner), picture(20, 20)
    plain, half, full = (network.enlarge(low, texture=texture, seed=1) for texture in (0, 0.5, 1))
    torch.testing.assert_close(half, (plain + full) / 2)
    torch.testing.assert_close(colour.to_luma_chroma(full)[:, 1:], colour.to_luma_chroma(plain)[:, 1:])
    assert torch.equal(full, network.enlarge(low, texture=1, seed=1))
    assert not torch.allclose(full, network.enlarge(low, texture=1, seed=2), atol=0.01)
    assert torch.equal(network.chain(low, 1)[-1], full)


@pytest.mark.parametrize("kind", ["refine", "pixel"])
def test_a_setting_removes_the_attention(kind):
    for attention in ("energy", "none"):
        modules = tiny(kind=kind, attention=attention).modules()
        assert any(isinstance(module, EnergyAttention) for module in modules) == (attention == "energy")


def test_bfloat16_stays_within_a_level_of_float32():
    network, low = tiny(), picture(16, 16)
    exact = network.enlarge(low, texture=0.5, seed=0)
    network.place(torch.device("cpu"), torch.bfloat16)
    assert 0 < (network.enlarge(low, texture=0.5, seed=0) - exact).abs().max() < 1 / 255


@given(st.integers(0, 150), st.integers(0, 150), st.integers(-5, 2**70))
def test_noise_belongs_to_the_position(top, left, seed):
    whole = NoiseField(seed)(2, torch.empty(1, 3, 200, 200), 0)
    tile = NoiseField(seed, (top, left))(2, torch.empty(1, 3, 50, 30), 0)
    assert torch.equal(tile, whole[..., top : top + 50, left : left + 30])
    assert whole.std() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("scale", [2, 4])
def test_bicubic_is_pillows_away_from_the_edges(scale):
    low = picture(12, 9)[:, :1]
    theirs = Image.fromarray(low[0, 0].numpy()).resize((9 * scale, 12 * scale), Image.Resampling.BICUBIC)
    inner = np.s_[2 * scale : -2 * scale, 2 * scale : -2 * scale]
    np.testing.assert_allclose(resample.enlarge(low, scale)[0, 0][inner], np.asarray(theirs)[inner], atol=1e-5)


def test_colour_planes_convert_back():
    torch.testing.assert_close(colour.to_rgb(*colour.to_luma_chroma(picture(4, 4)).chunk(3, 1)), picture(4, 4))


def test_a_sample_can_hold_no_grid_and_keeps_its_grain():
    grain = torch.randn(8, 1, 32, 48, generator=torch.Generator().manual_seed(0))
    even = torch.ones_like(grain)
    kept = without_grid(grain, even, 8)
    for period in (1, 2, 4, 8):
        grid = grain[..., :period, :period].repeat(1, 1, 32 // period, 48 // period)
        torch.testing.assert_close(without_grid(grain + grid, even, 8), kept)
    assert (kept - grain).square().mean() < 0.2
    inked = torch.where(torch.arange(48) < 20, even, 0.01)
    torch.testing.assert_close(without_grid(inked * grid, inked, 8), 0 * grid)
    assert without_grid(inked * grain, inked, 8)[..., 20:].std() < 0.015


def test_a_batch_keeps_its_gradients_and_gives_each_images_own_result():
    network, low = tiny(), torch.cat([picture(9, 20), 1 - picture(9, 20)]).requires_grad_()
    results = network(low, texture=0.5)
    for image, result in zip(low.detach().split(1), results.split(1), strict=True):
        torch.testing.assert_close(result, network.enlarge(image, texture=0.5, seed=0))
    results[1].square().sum().backward()
    assert low.grad[1].abs().min() > 0 and not low.grad[0].any()
    assert network.refiner.stem.weight.grad.any()


def test_the_papers_schedule_does_not_depend_on_the_sampling_steps():
    schedule = tiny(kind="pixel", sampling_steps=3).schedule
    assert schedule.steps == 2000 and schedule.rho[-1] < 1e-4
    with pytest.raises(ValueError, match="at most timesteps"):
        tiny(kind="pixel", timesteps=2)


def test_the_callers_precision_is_allowed_and_kept(monkeypatch):
    monkeypatch.setattr(torch.backends, "fp32_precision", "tf32")
    before = torch.backends.cudnn.conv.fp32_precision
    with exact_inference():
        assert tiny().enlarge(picture(4, 4), texture=0, seed=0).isfinite().all()
        assert torch.backends.cudnn.conv.fp32_precision == "ieee"
    assert torch.backends.cudnn.conv.fp32_precision == before


def test_the_device_can_be_named(monkeypatch):
    monkeypatch.setenv("CLDIFF_DEVICE", "cuda:99")
    assert best_device("cpu") == torch.device("cpu")
    for name, reason in ((None, "cuda:99 is not available"), ("gpu", "must be cpu, cuda")):
        with pytest.raises(CLDiffError, match=reason):
            best_device(name)
