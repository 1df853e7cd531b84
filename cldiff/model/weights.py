"""The weights file: float16 safetensors, with the format version, the scale and the architecture inside."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional as F

from cldiff import layout
from cldiff.errors import CLDiffError
from cldiff.files import atomic
from cldiff.model.device import best_device, best_precision
from cldiff.model.kinds import Architecture, Network, build
from cldiff.model.refine import PredictAndRefine
from cldiff.settings import from_plain

FORMAT = 2
KEY = "cldiff"


def shipped(scale: int) -> Path:
    if scale not in (2, 4):
        raise CLDiffError(f"the shipped models enlarge by 2 or 4, not by {scale}")
    return layout.shipped(scale)


def save(network: Network, path: Path) -> None:
    tensors = {name: value.detach().to("cpu", torch.float16).contiguous() for name, value in network.named_parameters()}
    if not all(value.isfinite().all() for value in tensors.values()):
        raise CLDiffError(f"{path} was not written: the weights are not finite")
    header = {"format": FORMAT, "scale": network.scale, "architecture": asdict(network.architecture)}
    with atomic(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {KEY: json.dumps(header)}))


def is_ours(path: Path) -> bool:
    try:
        with safe_open(path, "pt") as file:
            return KEY in (file.metadata() or {})
    except (SafetensorError, OSError):
        return False


def _implied(header: dict[str, Any]) -> dict[str, Any]:
    """A pixel network of format 1 was trained at its sampling steps."""
    old = header["architecture"]
    return {"timesteps": old["sampling_steps"]} if (header["format"], old["kind"]) == (1, "pixel") else {}


def _since_format_1(network: PredictAndRefine, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """What a predictor of format 1 lacks, set so that it changes nothing: the slopes of chroma, and the colourist."""
    stem = F.pad(tensors["predictor.stem.weight"], (0, 0, 0, 0, 0, 2))
    return {"predictor.stem.weight": stem, **network.predictor.colourist.state_dict(prefix="predictor.colourist.")}


def load(path: Path, device: torch.device | None = None, precision: torch.dtype | None = None) -> Network:
    """The network, ready to enlarge: by default on the best device, in the precision that is fastest there."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[KEY])
        if header["format"] not in (1, FORMAT):
            raise CLDiffError(f"{path} has weights format {header['format']}; this CLDiff reads up to format {FORMAT}")
        tensors = safetensors.torch.load_file(path)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            network = build(from_plain(Architecture, header["architecture"] | _implied(header)), header["scale"])
        if header["format"] == 1 and isinstance(network, PredictAndRefine):
            tensors |= _since_format_1(network, tensors)
        network.load_state_dict(dict(network.named_buffers()) | tensors)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise CLDiffError(f"{path} cannot be read as CLDiff weights: {error}") from error
    device = device or best_device()
    network.place(device, precision or best_precision(device))
    return network.eval().requires_grad_(False)
