"""oneDNN's 3 x 3 convolutions with the next operation folded in, which saves a pass over memory and a buffer."""

import torch
from torch import Tensor, nn

GEOMETRY = [1, 1], [1, 1], [1, 1], 1
"""Padding, stride, dilation and groups."""


def applies(x: Tensor) -> bool:
    """They have no gradients, cannot be exported, and know nothing of autocast."""
    plain = not (torch.is_grad_enabled() or torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu"))
    return plain and x.is_cpu and x.dtype == torch.float32 and torch.cpu._is_avx2_supported()


def conv_silu(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.ops.mkldnn._convolution_pointwise(x, weight, bias, *GEOMETRY, "swish", [], "")


def add_conv_(total: Tensor, x: Tensor, layer: nn.Conv2d) -> Tensor:
    operation = torch.ops.mkldnn._convolution_pointwise_.binary
    return operation(total, x, layer.weight, layer.bias, *GEOMETRY, "add", None, None, [], None)
