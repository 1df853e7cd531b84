"""Where a network runs, and in which precision."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from cldiff.errors import CLDiffError


def best_device(name: str | torch.device | None = None) -> torch.device:
    """The device of that name, or else the one in CLDIFF_DEVICE, or else the fastest that there is."""
    fastest = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    name = str(name or os.environ.get("CLDIFF_DEVICE") or fastest)
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", name):
        raise CLDiffError(f"the device must be cpu, cuda, cuda:N or mps, not {name!r}")
    device = torch.device(name)
    count = {"cpu": 1, "mps": int(torch.backends.mps.is_available()), "cuda": torch.cuda.device_count()}[device.type]
    if (device.index or 0) >= count:
        raise CLDiffError(f"the device {name} is not available: torch finds {count} of its kind here")
    return torch.device("cuda", torch.cuda.current_device()) if name == "cuda" else device


def best_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware computes in it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device, precision: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == torch.bfloat16)


class _ExactArithmetic:
    """Keeps results repeatable, and from TensorFloat-32, which would round a 16-bit scan to 11 bits.

    The settings belong to the process, so the caller's come back when the last thread leaves.
    """

    def __init__(self) -> None:
        self.lock, self.users, self.restore = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        backends: Any = torch.backends
        wanted: list[tuple[Any, str, object]] = [
            (backends.cudnn, "deterministic", True),
            (backends.cudnn, "benchmark", False),
        ]
        operations = backends.cudnn.conv, backends.cuda.matmul, backends.mkldnn.conv, backends.mkldnn.matmul
        wanted += [(operation, "fp32_precision", "ieee") for operation in operations]
        with self.lock:
            self.users += 1
            for owner, name, value in wanted if self.users == 1 else ():
                self.restore.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.restore.close()


_EXACT = _ExactArithmetic()


@contextmanager
def exact_inference() -> Iterator[None]:
    with _EXACT, torch.no_grad():
        yield


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
