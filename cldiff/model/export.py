"""A network as an ONNX file: one input and one output, float32 N x 3 x H x W in 0..1, of any size."""

import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from cldiff.files import atomic
from cldiff.model.network import Network
from cldiff.model.noise import NoiseField

NOISE_SIDE = 256
"""Input pixels. The file holds this much of seed 0's noise and repeats it, so that its results are repeatable."""


class _Graph(nn.Module):
    field: Tensor

    def __init__(self, network: Network, texture: float) -> None:
        super().__init__()
        self.network, self.texture = network, texture
        field = NoiseField(0)(network.scale**2, torch.empty(1, 1, NOISE_SIDE, NOISE_SIDE), 0)
        self.register_buffer("field", field.contiguous())

    def noise(self, channels: int, like: Tensor, index: int) -> Tensor:
        rows, columns = (torch.arange(size) % NOISE_SIDE for size in like.shape[2:])
        return self.field.index_select(2, rows).index_select(3, columns).expand(like.shape[0], -1, -1, -1)

    def forward(self, low: Tensor) -> Tensor:
        return self.network(low, self.texture, self.noise).clamp(0, 1)


def export(network: Network, texture: float, path: Path) -> None:
    """`network` is a `refine` one, on the CPU and in float32."""
    for name in ("torch.onnx", "onnxscript"):
        logging.getLogger(name).setLevel(logging.ERROR)
    sizes = {0: "batch", 2: "height", 3: "width"}
    with atomic(path) as partial, warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Graph(network, texture).eval(),
            (torch.zeros(2, 3, 70, 90),),
            input_names=["input"],
            output_names=["output"],
            dynamic_shapes=(sizes,),
            opset_version=18,
            verbose=False,
        )
        assert program is not None
        for node in program.model.graph:
            node.metadata_props.clear()  # stack traces, which name this machine's folders
        program.save(partial, external_data=False)
