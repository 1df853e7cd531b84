"""Polishing: train the refiner through its own few-step sampler, on how the samples look."""

import torch
from torch import Tensor, nn

from cldiff.model import colour
from cldiff.model.refine import PredictAndRefine
from cldiff.training import discriminator
from cldiff.training.data import Batch
from cldiff.training.features import STAGE_WIDTHS, Features, distance, resnet_file
from cldiff.training.losses import log_error
from cldiff.training.objectives import DiffuseResidual, Terms
from cldiff.training.recipe import Recipe
from cldiff.training.rotation import rotated
from cldiff.training.spectrum import spectral_distance

TEXTURE = 0.5
"""The strength at which samples are compared with the ground truth."""
PIXEL_WEIGHT, FEATURE_WEIGHT = 0.25, 0.15


class PolishSamples(DiffuseResidual):
    """A sample should have the ground truth's features and pass for it, and pays for the error that it adds.

    Both sides get the prediction's chroma, which the refiner cannot change.
    """

    momentum = 0.7
    """Low, so that the refiner and the discriminators answer each other's latest moves."""

    def __init__(self, network: PredictAndRefine, recipe: Recipe) -> None:
        super().__init__(network, recipe)
        self.weights = weights = recipe.polish
        self.features = Features(resnet_file()) if weights.perceptual else None
        self.on_pixels = discriminator.on_pixels() if weights.adversarial else None
        widths = STAGE_WIDTHS if weights.adversarial and weights.perceptual else ()
        self.on_features = nn.ModuleList(discriminator.on_features(width) for width in widths)
        self.to(network.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, batch: Batch) -> Terms:
        guide, residual = self.example(batch)
        *_, x = self.network.residuals(guide, batch.noise[:, :1])
        added = TEXTURE * guide.deviation * x
        luma = colour.luma(guide.mean)
        excess = (log_error(added - residual, 2e-4) - log_error(residual, 2e-4)).mean()
        terms, contests = {"excess": excess}, []
        loss = self.weights.fidelity * excess
        if self.weights.spectral:
            terms["spectral"] = (batch.clean * spectral_distance(luma + added, luma + residual)).mean()
            loss = loss + self.weights.spectral * terms["spectral"]
        if self.on_pixels is not None:
            pair = [discriminator.fine_detail(luma + part) for part in (added, residual)]
            with self.network.reduced_precision(luma):
                contests.append((PIXEL_WEIGHT, *self.on_pixels.losses(*pair)))
        if self.features is not None:
            sample, real = self._features(self.features, guide.mean, added, residual, batch.chance[:, 4:])
            terms["distance"] = distance(sample, real)
            loss = loss + self.weights.perceptual * terms["distance"]
            with self.network.reduced_precision(added):
                for head, ours, theirs in zip(self.on_features, sample, real, strict=False):
                    gain = ours.shape[1] ** 0.5
                    own, rival = head.losses(gain * ours, gain * theirs)  # type: ignore[operator]
                    contests.append((FEATURE_WEIGHT, own, rival))
        if contests:
            terms["adversarial"] = torch.stack([weight * own for weight, own, _ in contests]).sum()
            terms["discriminator"] = torch.stack([theirs for *_, theirs in contests]).mean()
            loss = loss + self.weights.adversarial * terms["adversarial"] + terms["discriminator"]
        return {"loss": loss} | {name: value.detach() for name, value in terms.items()}

    def _features(
        self, features: Features, mean: Tensor, added: Tensor, residual: Tensor, chance: Tensor
    ) -> list[list[Tensor]]:
        """Of the sample and of the ground truth, rotated again so that the refiner cannot play to ResNet's strides."""
        mean, residual = rotated(torch.cat([mean, residual], 1), chance).split(3, 1)
        images = mean + rotated(added, chance), mean + residual
        with self.network.reduced_precision(mean):
            return [features(image) for image in images]
