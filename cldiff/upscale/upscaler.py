"""The one implementation behind `cldiff upscale`, `cldiff view` and `cldiff.Upscaler`."""

from concurrent.futures import Executor
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import torch
from torch import Tensor

from cldiff.errors import CLDiffError
from cldiff.images.pixels import Samples
from cldiff.methods import DEFAULT_SCALE
from cldiff.methods.method import Method
from cldiff.upscale import uncertainty
from cldiff.upscale.channels import Source
from cldiff.upscale.layers import Layer, Pass, Resized
from cldiff.upscale.models import Model, Models
from cldiff.upscale.rendering import MIN_TILE, Rendering
from cldiff.upscale.sizes import check_scale, scaled

if TYPE_CHECKING:
    from PIL.Image import Image


class Upscaler:
    """Enlarges arrays, tensors and Pillow images of any size."""

    def __init__(
        self,
        method: Method | Models,
        scale: float | None = None,
        *,
        tile: int | None = None,
        queue: Executor | None = None,
    ) -> None:
        """A scale of `None` is the model's own. `tile` is in input pixels. `queue` is as for `Rendering`."""
        self.models = method if isinstance(method, Models) else Models.of(Model(method))
        if scale is not None:
            check_scale(scale)
        if tile is not None and tile < MIN_TILE:
            raise CLDiffError(f"the tile size must be at least {MIN_TILE}, not {tile}")
        self.scale, self.tile, self.queue = scale or self.models.scales[-1], tile, queue
        self.model = self.models.nearest(self.scale)
        self.method = self.model.method

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        scale: float | None = DEFAULT_SCALE,
        *,
        tile: int | None = None,
        device: str | torch.device | None = None,
    ) -> Self:
        """`model` is anything that `--model` takes. The scale is from 1 to 16, or `None` for the model's own."""
        return cls(Models.load(model, device), scale, tile=tile)

    def at(self, scale: float) -> Self:
        """For another scale, with the models that are already loaded."""
        return type(self)(self.models, scale, tile=self.tile, queue=self.queue)

    def resolve(self, texture: float | None, seed: int) -> tuple[float, int]:
        """Check the settings, and fill in the model's own texture."""
        if texture is not None and not 0 <= texture <= 1:
            raise CLDiffError(f"the texture must be from 0 to 1, not {texture}")
        if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**64:
            raise CLDiffError(f"the seed must be a whole number from 0 to 2^64 - 1, not {seed!r}")
        return float(self.method.default_texture if texture is None else texture), int(seed)

    def invents(self, texture: float) -> str:
        """A key of `record.INVENTED`."""
        return self.model.invents(texture)

    @overload
    def __call__(self, image: Samples, *, texture: float | None = None, seed: int = 0) -> Samples: ...
    @overload
    def __call__(self, image: Tensor, *, texture: float | None = None, seed: int = 0) -> Tensor: ...
    @overload
    def __call__(self, image: "Image", *, texture: float | None = None, seed: int = 0) -> "Image": ...

    def __call__(self, image: Any, *, texture: float | None = None, seed: int = 0) -> Any:
        """Height x width (x 1 to 4 channels) of uint8, uint16 or floats in 0..1, and the same type back."""

        def enlarge(array: Samples) -> Samples:
            result = self.render(_source(array), texture=texture, seed=seed).read()
            return result if array.ndim == 3 else result[..., 0]

        if isinstance(image, np.ndarray):
            return enlarge(image)
        if isinstance(image, Tensor):
            return torch.from_numpy(enlarge(_array(image))).to(image.device, image.dtype)
        from cldiff.upscale import pillow

        return pillow.enlarge(image, enlarge, self.scale)

    def uncertainty(self, image: "Samples | Tensor | Image") -> Samples:
        """The half-width of the 90% band of luma around the result at texture 0: height x width, float32 in 0..1."""
        return self.render_uncertainty(_source(_array(image))).read()[..., 0]

    def render(self, source: Source, *, texture: float | None = None, seed: int = 0) -> Rendering:
        """The result, with the source's channels and type. Nothing is computed until part of it is read."""
        texture, seed = self.resolve(texture, seed)
        *earlier, last = (model.method for model in self.models.passes(self.scale, texture))
        layer: Layer = source
        for method in earlier:  # A later pass would magnify what the edge of a tile changes, so these see further.
            layer = Pass(layer, method, partial(_enlarge, method, texture, seed), 2 * method.margin)
        result = Pass(layer, last, partial(_enlarge, last, texture, seed))
        return Rendering(self._resized(result, source), source.samples, last, self.tile, self.queue)

    def render_uncertainty(self, source: Source) -> Rendering:
        """As `render`, with one channel: what `uncertainty` gives."""
        band = Pass(source, self.method, lambda low, _: uncertainty.band(self.method, low, self.scale))
        return Rendering(self._resized(band, source), uncertainty.samples, self.method, self.tile, self.queue)

    @property
    def has_uncertainty(self) -> bool:
        return self.method.uncertainty(torch.zeros(1, 3, 1, 1)) is not None

    def _resized(self, layer: Pass, source: Source) -> Resized:
        return Resized(layer, scaled(source.picture.height, self.scale), scaled(source.picture.width, self.scale))


def _enlarge(method: Method, texture: float, seed: int, low: Tensor, origin: tuple[int, int]) -> Tensor:
    return method.enlarge(low, texture=texture, seed=seed, origin=origin)


def _array(image: "Samples | Tensor | Image") -> Samples:
    if isinstance(image, np.ndarray):
        return image
    if isinstance(image, Tensor):
        return (image.float() if image.dtype == torch.bfloat16 else image).numpy(force=True)
    from cldiff.upscale import pillow

    return pillow.read(image)[0]


def _source(image: Samples) -> Source:
    if image.dtype.kind != "f" and image.dtype.name not in ("uint8", "uint16"):
        raise CLDiffError(f"the image must hold uint8, uint16 or floats in 0..1, not {image.dtype}")
    if image.ndim not in (2, 3) or not image.size or (image.ndim == 3 and image.shape[2] > 4):
        raise CLDiffError(f"the image must be height x width, or height x width x 1 to 4, not {image.shape}")
    return Source(np.atleast_3d(image))
