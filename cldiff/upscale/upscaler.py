"""The one implementation behind `cldiff upscale` and `cldiff.Upscaler`."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, overload

import numpy as np
import torch
from torch import Tensor

from cldiff.errors import CLDiffError
from cldiff.files import sha256
from cldiff.methods.method import Method
from cldiff.model.refine import PredictAndRefine
from cldiff.upscale import channels
from cldiff.upscale.channels import Samples
from cldiff.upscale.methods import DEFAULT_SCALE, is_uri, load_method, locate
from cldiff.upscale.tiles import Tiling

if TYPE_CHECKING:
    from PIL.Image import Image

TILE = 448
HEAVY_TILE = 192
"""For transformers and networks that work at the output's resolution, which need far more memory a pixel."""
MIN_TILE = 16


class Raster(Protocol):
    """An array, or a file that is read and written like one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, at: tuple[slice, slice], /) -> Samples: ...

    def __setitem__(self, at: tuple[slice, slice], samples: Samples, /) -> None: ...


class Upscaler:
    """Enlarges arrays, tensors and Pillow images of any size."""

    def __init__(self, method: Method, *, tile: int | None = None, name: str = "custom", digest: str = "") -> None:
        """`tile` is in input pixels. `name` and `digest` identify the model in the files that it makes."""
        if tile is not None and tile < MIN_TILE:
            raise CLDiffError(f"the tile size must be at least {MIN_TILE}, not {tile}")
        self.method, self.name, self.digest = method, name, digest
        self.tile = tile or (TILE if isinstance(method, PredictAndRefine) else HEAVY_TILE)

    @classmethod
    def load(
        cls, model: str | Path | None = None, scale: int | None = DEFAULT_SCALE, *, tile: int | None = None
    ) -> Self:
        """`model` is anything that `--model` takes. A scale of `None` is the model's own."""
        found = locate(model, scale)
        method = load_method(found, scale)
        if isinstance(found, str):
            return cls(method, tile=tile, name=found)
        name = f"CLDiff x{method.scale}" if model is None else str(model) if is_uri(model) else found.name
        return cls(method, tile=tile, name=name, digest=sha256(found))

    @property
    def scale(self) -> int:
        return self.method.scale

    def settle(self, texture: float | None, seed: int) -> tuple[float, int]:
        """Check the settings, and fill in the model's own texture."""
        if texture is not None and not 0 <= texture <= 1:
            raise CLDiffError(f"the texture must be from 0 to 1, not {texture}")
        if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**64:
            raise CLDiffError(f"the seed must be a whole number from 0 to 2^64 - 1, not {seed!r}")
        return float(self.method.default_texture if texture is None else texture), int(seed)

    @overload
    def __call__(self, image: Samples, *, texture: float | None = None, seed: int = 0) -> Samples: ...
    @overload
    def __call__(self, image: Tensor, *, texture: float | None = None, seed: int = 0) -> Tensor: ...
    @overload
    def __call__(self, image: "Image", *, texture: float | None = None, seed: int = 0) -> "Image": ...

    def __call__(self, image: Any, *, texture: float | None = None, seed: int = 0) -> Any:
        """Height x width (x 1 to 4 channels) of uint8, uint16 or floats in 0..1, and the same type back."""
        enlarge = partial(self._array, texture=texture, seed=seed)
        if isinstance(image, np.ndarray):
            return enlarge(image)
        if isinstance(image, Tensor):
            plain = image.float() if image.dtype == torch.bfloat16 else image
            return torch.from_numpy(enlarge(plain.numpy(force=True))).to(image.device, image.dtype)
        from cldiff.upscale import pillow

        return pillow.enlarge(image, enlarge, self.scale)

    def stream(self, source: Raster, target: Raster, *, texture: float | None, seed: int) -> Iterator[float]:
        """Fill `target` tile by tile, and yield the share of the image that each tile adds."""
        texture, seed = self.settle(texture, seed)
        height, width, count = source.shape
        margin = self.method.margin + channels.BLEED * channels.has_alpha(count)
        tiling = Tiling(height, width, self.method.align, margin)
        waiting = deque(tiling.cut(tiling.whole, self.tile))
        grey = True
        for tile in waiting:
            samples = source[tile.slices()]
            channels.check_range(samples)
            grey = grey and channels.is_grey(samples)
        while waiting:
            tile = waiting[0]
            window = tiling.window(tile)
            rgb = partial(self.method.enlarge, texture=texture, seed=seed, origin=window[:2])
            try:
                target[tile.slices(self.scale)] = channels.enlarge(
                    source[window.slices()], rgb, self.scale, tile.slices(self.scale, window), grey=grey
                )
            except RuntimeError as error:
                if not _out_of_memory(error):
                    raise
                if self.tile <= MIN_TILE:
                    raise CLDiffError("there is too little memory even for the smallest tile") from error
                self.tile = max(self.tile // 2, MIN_TILE)
                waiting = deque(part for box in waiting for part in tiling.cut(box, self.tile))
            else:
                yield waiting.popleft().area / tiling.whole.area

    def _array(self, image: Samples, texture: float | None, seed: int) -> Samples:
        if image.dtype.kind != "f" and image.dtype.name not in ("uint8", "uint16"):
            raise CLDiffError(f"the image must hold uint8, uint16 or floats in 0..1, not {image.dtype}")
        if image.ndim not in (2, 3) or not image.size or (image.ndim == 3 and image.shape[2] > 4):
            raise CLDiffError(f"the image must be height x width, or height x width x 1 to 4, not {image.shape}")
        result = np.empty((image.shape[0] * self.scale, image.shape[1] * self.scale, *image.shape[2:]), image.dtype)
        deque(self.stream(np.atleast_3d(image), np.atleast_3d(result), texture=texture, seed=seed), maxlen=0)
        return result


def _out_of_memory(error: RuntimeError) -> bool:
    """Only CUDA's allocator has an exception of its own."""
    signs = ("out of memory", "can't allocate memory", "_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)
