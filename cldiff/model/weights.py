"""The weights file: float16 safetensors, with the format version, the scale and the architecture inside."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from cldiff.errors import CLDiffError
from cldiff.files import atomic
from cldiff.model.device import best_device, best_precision
from cldiff.model.kinds import Architecture, Network, build
from cldiff.settings import from_plain

FORMAT = 1
KEY = "cldiff"


def shipped(scale: int) -> Path:
    if scale not in (2, 4):
        raise CLDiffError(f"the shipped models enlarge by 2 or 4, not by {scale}")
    return Path(__file__).parents[1] / "weights" / f"x{scale}.safetensors"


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


def load(path: Path, device: torch.device | None = None, precision: torch.dtype | None = None) -> Network:
    """The network, ready to enlarge: by default on the best device, in the precision that is fastest there."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[KEY])
        if header["format"] != FORMAT:
            raise CLDiffError(f"{path} has weights format {header['format']}; this CLDiff reads format {FORMAT}")
        with torch.random.fork_rng(devices=[]):
            network = build(from_plain(Architecture, header["architecture"]), header["scale"])
        network.load_state_dict(dict(network.named_buffers()) | safetensors.torch.load_file(path))
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise CLDiffError(f"{path} cannot be read as CLDiff weights: {error}") from error
    device = device or best_device()
    network.place(device, precision or best_precision(device))
    return network.eval().requires_grad_(False)
