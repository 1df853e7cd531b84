"""LPIPS (Zhang et al., 2018) on VGG-16, which takes part in none of our training losses."""

import warnings
from pathlib import Path

import lpips
import torch
from safetensors import SafetensorError, safe_open

from cldiff.errors import CLDiffError
from cldiff.images.pixels import Pixels
from cldiff.model.device import best_device
from cldiff.model.tensors import to_tensor

VGG = "timm/vgg16.tv_in1k"


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(VGG, "model.safetensors"))
    except Exception as error:  # The client passes on the errors of whichever HTTP library it uses.
        raise CLDiffError(
            f"LPIPS needs {VGG}, which could not be downloaded ({error}). "
            "Give a copy of it in evaluate.vgg_weights, or turn evaluate.lpips off."
        ) from error


class Lpips:
    def __init__(self, vgg_weights: Path | None) -> None:
        path = vgg_weights or _download()
        with warnings.catch_warnings(), torch.random.fork_rng(devices=[]):
            warnings.filterwarnings("ignore", module="torchvision")  # lpips passes it deprecated arguments.
            network = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
        try:
            with safe_open(path, "pt") as file:
                # lpips calls torchvision's `features.5.weight` `slice2.5.weight`.
                names = network.net.state_dict()
                network.net.load_state_dict({key: file.get_tensor("features" + key[key.index(".") :]) for key in names})
        except (OSError, SafetensorError, RuntimeError) as error:
            raise CLDiffError(f"{path} is not a safetensors file of VGG-16's weights: {error}") from error
        self.device = best_device()
        self.network = network.to(self.device, memory_format=torch.channels_last).requires_grad_(False)

    def __call__(self, result: Pixels, truth: Pixels) -> float:
        ours, theirs = to_tensor([result, truth]).to(self.device).split(1)
        return float(self.network(ours, theirs, normalize=True))
