import pytest
import torch
from safetensors.torch import save_file
from torchvision.models import resnet18

from cldiff.model import filters
from cldiff.training.discriminator import on_pixels
from cldiff.training.features import Features, distance
from cldiff.training.rotation import rotated
from cldiff.training.spectrum import spectral_distance
from tests.training.running import run


def grain(seed):
    return 0.05 * torch.randn(8, 1, 128, 128, generator=torch.Generator().manual_seed(seed))


def test_polishing_with_a_feature_distance_moves_the_refiner_alone(workspace, monkeypatch):
    torch.manual_seed(0)
    save_file(resnet18().state_dict(), file := workspace / "resnet.safetensors")
    monkeypatch.setattr("cldiff.training.polish.resnet_file", lambda: file)
    plain, polished = (run(workspace, polish={"perceptual": weight}) for weight in (0, 3))
    assert {name.split(".")[0] for name in plain if not torch.equal(plain[name], polished[name])} == {"refiner"}
    high, noise = torch.rand(2, 1, 3, 64, 64)
    features = Features(file)
    same, near, far = (distance(features(high.lerp(noise, share)), features(high)) for share in (0, 0.1, 1))
    assert 0 == same < near < far


def test_rotation_takes_any_angle_and_fills_the_corners():
    ramp = torch.linspace(1, 2, 32).expand(200, 1, 32, 32)
    turned = rotated(ramp, torch.rand(200, 4, generator=torch.Generator().manual_seed(0)))[:, 0]
    angles = torch.atan2(turned[:, 17, 16] - turned[:, 15, 16], turned[:, 16, 17] - turned[:, 16, 15])
    assert angles.histc(12).min() > 5
    assert turned.min() > 0.99


def test_each_adversarial_loss_moves_its_own_side_alone():
    discriminator, (sample, real) = on_pixels(), torch.randn(2, 2, 1, 32, 32)
    sides = [sample.requires_grad_(), discriminator.head.weight]
    for own, loss in enumerate(discriminator.losses(sample, real)):
        gradients = torch.autograd.grad(loss, sides, allow_unused=True)
        assert gradients[own].abs().sum() > 0 and gradients[1 - own] is None


def test_rotation_keeps_the_finest_grain():
    fine = grain(0) - filters.blur(grain(0), 1)
    assert rotated(fine, torch.rand(8, 4, generator=torch.Generator().manual_seed(0))).std() > 0.95 * fine.std()


def test_the_spectral_distance_asks_for_the_right_amount_of_grain_and_not_for_its_place():
    other, twice, smooth = (spectral_distance(x, grain(0)) for x in (grain(1), 2 * grain(0), filters.blur(grain(0), 1)))
    assert other.max() < 0.12
    assert twice.tolist() == pytest.approx([1.386] * 8, abs=0.01)  # the log of four times the power
    assert smooth.min() > 3


@pytest.mark.parametrize("degraded", [0, 1])
def test_only_clean_inputs_pay_the_spectral_distance(workspace, degraded):
    plain, spectral = (run(workspace, polish={"spectral": weight}, degraded=degraded) for weight in (0, 5))
    assert all(torch.equal(plain[name], spectral[name]) for name in plain) == bool(degraded)
