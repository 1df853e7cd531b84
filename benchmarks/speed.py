"""Time one enlargement to 512 x 512 by CLDiff and its peers, side by side, with the same threads and precision.

    python benchmarks/speed.py PEERS

PEERS is a folder that holds the files named in `PEERS` below. SwinIR and the paper's configuration are
untrained, which does not change their time. The paper's time is that of one step, multiplied by its 2,000.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnxruntime
import torch
from ruamel.yaml import YAML
from spandrel import ModelLoader
from spandrel.architectures.SwinIR import SwinIR
from torch import Tensor, nn

from cldiff import presets
from cldiff.model import weights
from cldiff.model.device import autocast, best_device, best_precision
from cldiff.model.export import export
from cldiff.model.kinds import Architecture, build
from cldiff.settings import from_plain

Call = Callable[[], object]
SIZE = 512
PEERS = {
    4: {
        "DCTLSA": "dctlsa_x4.pth",
        "Real-ESRGAN": "realesrgan_x4.safetensors",
        "Real-ESRGAN Lite": "realesr_lite_x4.safetensors",
    },
    2: {"DCTLSA": "dctlsa_x2.pth"},
}


def peer(network: nn.Module, low: Tensor, precision: torch.dtype) -> Call:
    """In whichever memory layout is faster for it, from and to the CPU like ours."""
    device = best_device()
    network.eval().to(device)

    def run(image: Tensor, layout: torch.memory_format) -> Tensor:
        with autocast(device, precision):
            return network(image.to(device, memory_format=layout)).float().cpu()

    corner = low[..., :64, :64]
    run(corner, torch.contiguous_format)
    layouts = (torch.contiguous_format, torch.channels_last)
    return partial(run, low, min(layouts, key=lambda layout: seconds(partial(run, corner, layout))))


def exported(scale: int, texture: float, low: Tensor) -> Call:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or its threads would slow the next method
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        export(weights.load(weights.shipped(scale), torch.device("cpu"), torch.float32), texture, path)
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return partial(session.run, None, {"input": low.numpy()})


def seconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(scale: int, peers: Path, precision: torch.dtype, rounds: int, heavy: bool, onnx: bool) -> dict[str, float]:
    low = torch.rand(1, 3, SIZE // scale, SIZE // scale)
    ours = weights.load(weights.shipped(scale), precision=precision)
    calls: dict[str, Call] = {
        f"CLDiff, texture {texture:g}": partial(ours.enlarge, low, texture=texture, seed=0)
        for texture in (0, ours.default_texture)
    }
    for name, file in PEERS[scale].items():
        calls[name] = peer(ModelLoader().load_from_file(peers / file).model.float(), low, precision)
    if onnx and precision == torch.float32:
        for texture in (0, ours.default_texture):
            calls[f"CLDiff, texture {texture:g}, ONNX Runtime"] = exported(scale, texture, low)
    # Taking turns spreads any drift of the machine over all methods.
    turns = [{name: seconds(call) for name, call in calls.items()} for _ in range(rounds + 1)][1:]
    times = {name: statistics.median(turn[name] for turn in turns) for name in calls}
    if heavy:
        full = {"embed_dim": 180, "depths": [6] * 6, "num_heads": [6] * 6, "window_size": 8, "mlp_ratio": 2}
        times["SwinIR, full size"] = seconds(
            peer(SwinIR(**full, upscale=scale, upsampler="pixelshuffle"), low, precision)
        )
        architecture = from_plain(Architecture, YAML(typ="safe").load(presets.render("paper"))["train"]["network"])
        paper = build(architecture, scale)
        paper.place(best_device(), precision)
        paper.sampling_steps = 1
        step = min(seconds(partial(paper.enlarge, low, texture=1, seed=0)) for _ in range(2))
        times["The paper's configuration, extrapolated"] = step * architecture.sampling_steps
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--light", action="store_true", help="leave out SwinIR and the paper's configuration")
    parser.add_argument("--onnx", action="store_true", help="also export, and time ONNX Runtime on the CPU")
    arguments = parser.parse_args()
    device = best_device()
    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False
    print(f"{device.type}, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    print("| Scale | Precision | Method | Seconds |\n|---|---|---|---|")
    for precision in dict.fromkeys([torch.float32, best_precision(device)]):
        for scale in (4, 2):
            times = measure(scale, arguments.peers, precision, arguments.rounds, not arguments.light, arguments.onnx)
            for name, taken in times.items():
                kind = str(precision).removeprefix("torch.")
                print(f"| x{scale} | {kind} | {name} | {taken:.4g} |", flush=True)


if __name__ == "__main__":
    main()
