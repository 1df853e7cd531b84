"""Other people's networks, through spandrel."""

import pickle
import warnings
from pathlib import Path
from typing import Any

import spandrel
import torch
from safetensors.torch import load_file
from torch import Tensor

from cldiff.errors import CLDiffError
from cldiff.model.device import best_device


def _read_tensors(path: Path) -> dict[str, Any]:
    """Spandrel's own reader runs TorchScript archives, which are programs, so it is not used."""
    if not path.is_file():
        raise CLDiffError(f"The checkpoint {path} does not exist.")
    try:
        if path.suffix.lower() == ".safetensors":
            return load_file(path)
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise nearly anything.
        if isinstance(error, pickle.UnpicklingError) or "TorchScript" in str(error):
            reason = "it holds something other than tensors, and pickled code and TorchScript are never run"
        else:
            reason = f"it is damaged, or is not a file of weights ({type(error).__name__})"
        raise CLDiffError(f"The checkpoint {path} cannot be loaded: {reason}.") from error


class Checkpoint:
    default_texture = 0.0
    align = 16  # A multiple of the usual attention windows.

    def __init__(self, path: Path) -> None:
        tensors = _read_tensors(path)
        try:
            with warnings.catch_warnings(action="ignore"):  # Some architectures make deprecated calls.
                network = spandrel.ModelLoader().load_from_state_dict(spandrel.canonicalize_state_dict(tensors))
        except Exception as error:  # Each architecture fails in its own way on weights that only resemble it.
            raise CLDiffError(f"The checkpoint {path} is not a complete network that spandrel knows.") from error
        shape = (network.purpose, network.input_channels, network.output_channels)
        if not isinstance(network, spandrel.ImageModelDescriptor) or shape != ("SR", 3, 3) or network.scale < 2:
            raise CLDiffError(f"The checkpoint {path} ({network.architecture.name}) does not enlarge colour images.")
        self.network = network.to(best_device(), torch.float32).eval()
        self.scale = network.scale

    @property
    def margin(self) -> int:
        return 32

    def enlarge(self, low: Tensor, *, texture: float, seed: int, origin: tuple[int, int] = (0, 0)) -> Tensor:
        height, width = low.shape[-2:]
        # Several architectures mirror their input up to a whole window, which fails on anything smaller.
        extra = (0, max(self.align - width, 0), 0, max(self.align - height, 0))
        padded = torch.nn.functional.pad(low, extra, mode="replicate").to(self.network.device)
        result = torch.cat([self.network(image).cpu() for image in padded.split(1)])
        return result[..., : height * self.scale, : width * self.scale]
