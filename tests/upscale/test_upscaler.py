import numpy as np
import pytest
import torch
from PIL import Image, ImageCms

from cldiff import CLDiffError, Upscaler
from cldiff.model import weights
from cldiff.model.kinds import Architecture, build
from tests.upscale.helpers import Nearest, distance, doubled, noise, profile, smooth

upscaler = Upscaler(Nearest(), tile=16)


class Tinted(Nearest):
    def enlarge(self, low, **settings):
        return super().enlarge(low, **settings) + torch.tensor([0.02, 0, -0.02])[:, None, None]


@pytest.mark.parametrize("dtype", ["uint8", "uint16", ">u2", "float16", "float32", "float64"])
@pytest.mark.parametrize("channels", [(), (1,), (3,)])
def test_arrays_keep_their_type_and_every_bit(dtype, channels):
    image = noise(20, 37, *channels, dtype=dtype)[::-1]
    image.flags.writeable = False
    result = upscaler(image)
    assert result.dtype == image.dtype
    assert distance(result, doubled(image)) < 1e-6


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32, torch.bfloat16])
def test_tensors_keep_their_type(dtype):
    image = torch.from_numpy(noise(9, 7, 3, dtype="float32" if dtype.is_floating_point else "uint8")).to(dtype)
    result = upscaler(image.requires_grad_(dtype.is_floating_point))
    assert result.dtype == dtype
    assert torch.equal(result[::2, ::2], image)


@pytest.mark.parametrize(("mode", "kept"), [*((m, m) for m in ("L", "LA", "RGB", "RGBA")), ("1", "L"), ("P", "RGB")])
def test_pillow_modes(mode, kept):
    image = Image.fromarray(smooth()).convert(mode)
    result = upscaler(image)
    assert result.mode == kept
    assert distance(result, doubled(image.convert(kept))) == 0


def test_pillow_keeps_depth_and_profile_and_scales_the_resolution():
    assert distance(upscaler(Image.fromarray(deep := noise(5, 6, dtype="uint16"))), doubled(deep)) == 0
    image = Image.fromarray(smooth())
    image.info.update(icc_profile=profile("p3"), dpi=(300, 150))
    assert upscaler(image).info == {"icc_profile": profile("p3"), "dpi": (600, 300)}


@pytest.mark.parametrize("mode", ["CMYK", "LAB"])
def test_pillow_cmyk_and_lab_look_the_same(mode):
    result = upscaler(Image.fromarray(smooth()).convert(mode))
    own = ImageCms.core.profile_frombytes(result.info["icc_profile"])
    assert distance(ImageCms.profileToProfile(result, own, ImageCms.createProfile("sRGB")), doubled(smooth())) <= 3


def test_grey_stored_as_rgb_stays_grey():
    assert np.ptp(Upscaler(Tinted())(noise(9, 9, 1).repeat(3, 2)), axis=2).max() == 0


def test_what_transparent_pixels_hide_does_not_show():
    visible, bicubic = np.full((24, 24, 4), (200, 180, 40, 255), np.uint8), Upscaler.load("bicubic")
    visible[:, 12:] = 0
    result = bicubic(visible)
    assert distance(np.unique(result[result[..., 3] > 0][:, :3], axis=0), [(200, 180, 40)]) == 0
    assert (result[:, :42, 3] == 255).all() and (result[:, 54:, 3] == 0).all()


@pytest.mark.parametrize(
    ("image", "settings", "message"),
    [
        (np.zeros((3, 20, 20), "uint8"), {}, "height x width"),
        (np.zeros((0, 5, 3), "uint8"), {}, "height x width"),
        (np.zeros((5, 5, 3), "int64"), {}, "not int64"),
        (np.full((5, 5, 3), 255.0), {}, "must lie in 0..1"),
        (np.full((5, 5, 3), np.nan), {}, "must lie in 0..1"),
        ("scan.png", {}, "not str"),
        (smooth(), {"texture": float("nan")}, "texture"),
        (smooth(), {"texture": 1.5}, "texture"),
        (smooth(), {"seed": -1}, "seed"),
    ],
)
def test_bad_calls_are_explained(image, settings, message):
    with pytest.raises(CLDiffError, match=message):
        upscaler(image, **settings)


def test_loading_a_weights_file(tmp_path):
    sizes = {"widths": (8,), "blocks": (1,), "refiner_widths": (8,), "refiner_blocks": (1,)}
    network = build(Architecture(kind="refine", attention="energy", sampling_steps=2, texture=0.5, **sizes), 2)
    weights.save(network, path := tmp_path / "mine.safetensors")
    loaded = Upscaler.load(path, None)
    first, again, other = (loaded(smooth(), seed=seed) for seed in (1, 1, 2))
    assert first.shape == (48, 80, 3)
    assert (first == again).all() and (first != other).any()
    assert [model.name for model in loaded.models.passes(4, 0.5)] == 2 * ["mine.safetensors"]
    with pytest.raises(CLDiffError, match="no such model"):
        Upscaler.load("bicubik")
    with pytest.raises(CLDiffError, match="from 1 to 16"):
        Upscaler.load("bicubic", 17)
