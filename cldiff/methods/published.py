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
from cldiff.methods.method import Deterministic
from cldiff.model.device import autocast


def _read_tensors(path: Path) -> dict[str, Any]:
    """Spandrel's own reader runs TorchScript archives, which are programs, so it is not used."""
    try:
        if path.suffix.lower() == ".safetensors":
            return load_file(path)
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise nearly anything.
        if "_use_new_zipfile_serialization" in str(error):
            reason = "its format, from before torch 1.6, is unsafe to read. If you trust it, load and save it in torch"
        elif isinstance(error, pickle.UnpicklingError) or "TorchScript" in str(error):
            reason = "it holds something other than tensors, and pickled code and TorchScript are never run"
        else:
            reason = f"it is damaged, or is not a file of weights ({type(error).__name__})"
        raise CLDiffError(f"The checkpoint {path} cannot be loaded: {reason}.") from error


class PublishedNetwork(Deterministic):
    margin = 32
    align = 16  # A multiple of the usual attention windows.

    def __init__(self, path: Path, device: torch.device, precision: torch.dtype | None) -> None:
        tensors = _read_tensors(path)
        try:
            with warnings.catch_warnings(action="ignore"):  # Some architectures make deprecated calls.
                network = spandrel.ModelLoader().load_from_state_dict(spandrel.canonicalize_state_dict(tensors))
        except Exception as error:  # Each architecture fails in its own way on weights that only resemble it.
            raise CLDiffError(f"The checkpoint {path} is not a complete network that spandrel knows.") from error
        shape = (network.purpose, network.input_channels, network.output_channels)
        if not isinstance(network, spandrel.ImageModelDescriptor) or shape != ("SR", 3, 3) or network.scale < 2:
            raise CLDiffError(f"The checkpoint {path} ({network.architecture.name}) does not enlarge colour images.")
        self.network = network.to(device, torch.float32).eval()
        self.scale, self.device, self.precision = network.scale, device, precision or torch.float32

    def enlarge(self, low: Tensor, *, texture: float, seed: int, origin: tuple[int, int] = (0, 0)) -> Tensor:
        height, width = low.shape[-2:]
        # Several architectures mirror their input up to a whole window, which fails on anything smaller.
        extra = (0, max(self.align - width, 0), 0, max(self.align - height, 0))
        padded = torch.nn.functional.pad(low, extra, mode="replicate").to(self.device)
        with autocast(self.device, self.precision):
            result = torch.cat([self.network(image).float().cpu() for image in padded.split(1)])
        return result[..., : height * self.scale, : width * self.scale]
