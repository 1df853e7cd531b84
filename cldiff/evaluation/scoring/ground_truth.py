"""Scoring results against one ground truth, whose side of each measure is computed once."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from cldiff.dataset.pairs.degrade import reduce
from cldiff.evaluation.scores import METRICS
from cldiff.evaluation.scoring import metrics
from cldiff.images.pixels import Pixels, Plane, luma, psnr

if TYPE_CHECKING:
    from cldiff.evaluation.scoring.perceptual import Vgg, VggFeatures


def smallest(scale: int) -> int:
    """Pixels a side: room for SSIM's window inside the border that is cut, and for the grid score's longest period."""
    return -(-max(2 * scale + 11, 20) // scale) * scale


def whole_cells(pixels: Pixels, scale: int) -> Pixels:
    """Cropped at the bottom and right to a multiple of the scale."""
    return pixels[: pixels.shape[0] // scale * scale, : pixels.shape[1] // scale * scale]


class GroundTruth:
    def __init__(self, pixels: Pixels, vgg: "Vgg | None" = None) -> None:
        self.pixels, self.vgg = pixels, vgg

    @cached_property
    def features(self) -> "VggFeatures":
        assert self.vgg
        return self.vgg.features(self.pixels)

    @cached_property
    def ring_powers(self) -> Plane:
        return metrics.ring_powers(luma(self.pixels))

    def measure(self, result: Pixels, scale: int, only: Collection[str] = METRICS) -> dict[str, float]:
        """LPIPS brings the Fréchet distance with it, and both need `vgg`. Weave brings its excess."""
        ours, theirs = luma(result, scale), luma(self.pixels, scale)
        values = {"psnr": psnr(ours, theirs)}
        if "ssim" in only:
            values["ssim"] = metrics.ssim(ours, theirs)
        if "lpips" in only and self.vgg:
            features = self.vgg.features(result)
            values |= {"lpips": self.vgg.lpips(features, self.features), "frechet": features.frechet(self.features)}
        if "texture_error" in only:
            values["texture_error"] = metrics.texture_error(ours, theirs)
        if "colour_error" in only:
            values["colour_error"] = metrics.colour_error(reduce(result, scale), reduce(self.pixels, scale))
        if "weave" in only:
            powers = metrics.ring_powers(luma(result))
            values |= {"weave": metrics.weave(powers), "weave_excess": metrics.weave_excess(powers, self.ring_powers)}
        if "grid" in only:
            values["grid"] = metrics.grid_score(luma(result))
        return values
