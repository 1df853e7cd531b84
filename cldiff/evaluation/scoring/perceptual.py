"""Two measures from one pass through VGG-16, which takes part in none of our training losses."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import lpips
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from cldiff.errors import CLDiffError
from cldiff.images.pixels import Pixels
from cldiff.model.device import best_device, exact_inference
from cldiff.model.tensors import to_tensor

VGG = "timm/vgg16.tv_in1k"
PATCH_LAYER = 2
"""relu3_3, where each position describes a patch of 40 x 40 pixels."""


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(VGG, "model.safetensors"))
    except Exception as error:  # The client passes on the errors of whichever HTTP library it uses.
        raise CLDiffError(
            f"LPIPS needs {VGG}, which could not be downloaded ({error}). "
            "Give a copy of it in evaluate.vgg_weights or --vgg-weights, or turn LPIPS off."
        ) from error


class VggFeatures:
    """An image's five layers of features, of unit length at each position."""

    def __init__(self, layers: Sequence[Tensor]) -> None:
        self.layers = layers
        patches = layers[PATCH_LAYER][0].flatten(1)
        self.mean, self.covariance = patches.mean(dim=1).cpu().double(), torch.cov(patches).cpu().double()

    @cached_property
    def root(self) -> Tensor:
        """Times its own transpose, this is the covariance."""
        values, vectors = torch.linalg.eigh(self.covariance)
        return vectors * values.clamp(min=0).sqrt()

    def frechet(self, ground_truth: "VggFeatures") -> float:
        """The squared Fréchet distance of Gaussians fitted to the two sets of patches (SIFID, Shaham et al., 2019)."""
        shared = torch.linalg.eigvalsh(ground_truth.root.T @ self.covariance @ ground_truth.root).clamp(min=0).sqrt()
        spread = self.covariance.trace() + ground_truth.covariance.trace() - 2 * shared.sum()
        return max(float((self.mean - ground_truth.mean).square().sum() + spread), 0.0)


class Vgg:
    def __init__(self, weights: Path | None = None, device: str | torch.device | None = None) -> None:
        self.device = best_device(device)
        path = weights or _download()
        with warnings.catch_warnings(), torch.random.fork_rng(devices=[]):
            warnings.filterwarnings("ignore", module="torchvision")  # lpips passes it deprecated arguments.
            network = lpips.LPIPS(net="vgg", pnet_rand=True, pretrained=False, verbose=False)
        # The package's own linear layers are in a format so old that torch will not read it with `weights_only`.
        linear = Path(lpips.__file__).with_name("weights") / "v0.1" / "vgg.pth"
        network.load_state_dict(torch.load(linear, "cpu", weights_only=False), strict=False)
        try:
            with safe_open(path, "pt") as file:
                # lpips calls torchvision's `features.5.weight` `slice2.5.weight`.
                names = network.net.state_dict()
                network.net.load_state_dict({key: file.get_tensor("features" + key[key.index(".") :]) for key in names})
        except (OSError, SafetensorError, RuntimeError) as error:
            raise CLDiffError(f"{path} is not a safetensors file of VGG-16's weights: {error}") from error
        self.network = network.to(self.device, memory_format=torch.channels_last).requires_grad_(False)

    def features(self, pixels: Pixels) -> VggFeatures:
        image = to_tensor([pixels]).to(self.device, memory_format=torch.channels_last)
        with exact_inference():
            layers = self.network.net(self.network.scaling_layer(2 * image - 1))
            return VggFeatures([x.div_(torch.linalg.vector_norm(x, dim=1, keepdim=True) + 1e-10) for x in layers])

    def lpips(self, result: VggFeatures, ground_truth: VggFeatures) -> float:
        """Zhang et al. (2018). The library's own call would compute the ground truth's features each time."""
        with exact_inference():
            layers = zip(self.network.lins, result.layers, ground_truth.layers, strict=True)
            # The weighting is linear, so it can follow the mean over positions.
            return sum(float(weigh((a - b).square_().mean((2, 3), keepdim=True))) for weigh, a, b in layers)
