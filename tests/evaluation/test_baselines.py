import os
import zipfile
from dataclasses import replace

import pytest
import torch
from safetensors.torch import save_file
from spandrel.architectures.SwinIR import SwinIR

from cldiff.errors import CLDiffError
from cldiff.evaluation.scoring.check import check
from cldiff.methods import BUILT_IN, load, locate
from cldiff.model import weights
from tests.evaluation.helpers import SETTINGS, set5_scores


def swinir(**changes):
    torch.manual_seed(0)
    shape = {"embed_dim": 12, "depths": [2], "num_heads": [2], "window_size": 8, "mlp_ratio": 2, "img_size": 48}
    return SwinIR(**shape | {"upscale": 4, "upsampler": "pixelshuffle"} | changes).eval()


@pytest.mark.parametrize("scale, psnr, ssim", [(2, 33.68, 0.9304), (4, 28.43, 0.8113)])
def test_bicubic_has_its_known_set5_scores(reference, scale, psnr, ssim):
    scores = set5_scores(load("bicubic", scale), reference)
    assert scores["psnr"] == pytest.approx(psnr, abs=0.01)
    assert scores["ssim"] == pytest.approx(ssim, abs=2e-4)


@pytest.mark.parametrize("scale, psnr, ssim", [(2, 38.25, 0.9614), (4, 32.52, 0.8990)])
def test_dctlsa_has_its_known_set5_scores(reference, scale, psnr, ssim):
    scores = set5_scores(load(reference / f"peers/dctlsa_x{scale}.pth"), reference)
    assert scores["psnr"] == pytest.approx(psnr, abs=0.01)
    assert scores["ssim"] == pytest.approx(ssim, abs=2e-4)


@pytest.mark.parametrize("name", ["dctlsa_x4.pth", "craft_x4.pth"])
@pytest.mark.parametrize("size", [(1, 1), (3, 17)])
def test_peers_take_tiny_inputs(reference, name, size):
    result = load(reference / "peers" / name).enlarge(torch.rand(2, 3, *size), texture=0, seed=0)
    assert result.shape == (2, 3, 4 * size[0], 4 * size[1])


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("scale, size", [(2, (1, 1)), (4, (1, 6)), (2, (7, 2))])
def test_built_in_methods_keep_a_flat_colour_at_any_size(name, scale, size):
    colour = torch.tensor([0.9, 0.5, 0.1]).view(1, 3, 1, 1)
    result = load(name, scale).enlarge(colour.expand(1, 3, *size), texture=0, seed=0)
    torch.testing.assert_close(result, colour.expand(1, 3, scale * size[0], scale * size[1]), atol=1e-3, rtol=0)


def test_the_shipped_model_is_the_default_at_the_precision_asked_for():
    assert locate(None, 2) == locate("shipped", 2)
    assert locate(None).path == weights.shipped(4)
    network = load(scale=2, device="cpu", precision=torch.bfloat16)
    assert (network.scale, network.device.type, network.precision) == (2, "cpu", torch.bfloat16)


def test_a_wrong_scale_or_device_is_refused():
    with pytest.raises(CLDiffError, match="enlarges 2 times, not 4"):
        load(weights.shipped(2), 4)
    with pytest.raises(CLDiffError, match="not 'gpu'"):
        load("bicubic", device="gpu")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(CLDiffError, match="bicubic, asds, ncsr"):
        load("lanczos", 2)


@pytest.mark.parametrize(
    "upsampler, key", [("pixelshuffle", "params"), ("pixelshuffledirect", "params"), ("nearest+conv", "params_ema")]
)
def test_swinir_loads_in_each_layout_that_its_authors_publish(tmp_path, upsampler, key):
    original, low = swinir(upsampler=upsampler), torch.rand(1, 3, 19, 21)
    torch.save({key: original.state_dict()}, tmp_path / "swinir.pth")
    result = load(tmp_path / "swinir.pth").enlarge(low, texture=0, seed=0)
    torch.testing.assert_close(result, original(low).clamp(0, 1))


def test_torchs_old_format_is_refused_with_the_remedy(tmp_path):
    torch.save(swinir().state_dict(), tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    with pytest.raises(CLDiffError, match=r"before torch 1\.6.*save it"):
        load(tmp_path / "old.pth")


def test_half_precision_safetensors_load(tmp_path):
    save_file(swinir().half().state_dict(), tmp_path / "swinir.safetensors")
    result = load(tmp_path / "swinir.safetensors").enlarge(torch.rand(1, 3, 1, 1), texture=0, seed=0)
    assert (result.shape, result.dtype) == ((1, 3, 4, 4), torch.float32)


def test_pickled_code_is_refused_and_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"params": MakesFolder()}, tmp_path / "code.pth")
    with pytest.raises(CLDiffError, match=r"code\.pth.*never run"):
        load(tmp_path / "code.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["script.pt", "script.pth"])
def test_torchscript_is_refused(tmp_path, name):
    torch.save(swinir().state_dict(), tmp_path / name)
    with zipfile.ZipFile(tmp_path / name, "a") as archive:
        archive.writestr("script/constants.pkl", b"")  # This entry marks an archive as TorchScript.
    with pytest.raises(CLDiffError, match=f"{name}.*never run"):
        load(tmp_path / name)


def truncated(path):
    torch.save(swinir().state_dict(), path)
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize(
    "write, reason",
    [
        (lambda path: None, "no such model"),
        (lambda path: path.touch(), "cannot be loaded"),
        (lambda path: path.write_text("<html>Sign in</html>"), "cannot be loaded"),
        (truncated, "damaged"),
        (lambda path: torch.save(torch.zeros(3), path), "not a complete network"),
        (lambda path: torch.save({"weight": torch.zeros(3)}, path), "not a complete network"),
        (lambda path: torch.save(swinir(upscale=1, upsampler="").state_dict(), path), "does not enlarge"),
        (lambda path: torch.save(swinir(upscale=3).state_dict(), path), "enlarges by 3"),
    ],
)
def test_the_check_names_a_bad_checkpoint(tmp_path, write, reason):
    write(tmp_path / "peer.pth")
    with pytest.raises(CLDiffError, match=rf"peer\.pth.*{reason}"):
        check(SETTINGS, {"peer": tmp_path / "peer.pth"}, [2, 4])


def test_a_folder_of_results_takes_its_scale_from_its_key(tmp_path):
    check(SETTINGS, {"theirs-x4": tmp_path}, [4])
    for key, message in ("theirs", "must end in -x2 or -x4"), ("theirs-x2", "enlarges by 2"):
        with pytest.raises(CLDiffError, match=message):
            check(SETTINGS, {key: tmp_path}, [4])


def test_the_check_names_missing_vgg_weights(tmp_path):
    with pytest.raises(CLDiffError, match=r"vgg\.safetensors"):
        check(replace(SETTINGS, lpips=True, vgg_weights=tmp_path / "vgg.safetensors"), {}, [4])
