"""PCA sub-dictionaries: one orthonormal basis for each cluster of patches."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from cldiff.methods.sparse.patches import SIZE, STRIDE, centred, extract

SMOOTH = 4.0
"""Patches with a smaller deviation teach nothing about edges."""
BLOCK = 128


def high_pass(plane: Tensor, stride: int = STRIDE) -> Tensor:
    """The patches by which clusters are formed and chosen."""
    blurred = functional.avg_pool2d(plane[None], 5, stride=1, padding=2, count_include_pad=False)[0]
    return extract(plane - blurred, stride)


def nearest(features: Tensor, centroids: Tensor) -> Tensor:
    return torch.addmm(centroids.square().sum(dim=1), features, centroids.T, alpha=-2).argmin(dim=1)


def training_patches(planes: list[Tensor], most: int) -> tuple[Tensor, Tensor]:
    """Centred patches with their high-pass features: those with structure, or the busiest tenth in a faint image."""
    patches = torch.cat([centred(extract(plane)) for plane in planes])
    features = torch.cat([high_pass(plane) for plane in planes])
    deviation = patches.square().mean(dim=1).sqrt()
    floor = deviation.kthvalue(1 + len(deviation) * 9 // 10).values.clamp(max=SMOOTH)
    (usable,) = torch.where(deviation >= floor)
    chosen = usable[torch.randperm(len(usable), generator=torch.Generator().manual_seed(0))[:most]]
    return patches[chosen], features[chosen]


@dataclass(frozen=True)
class Dictionary:
    centroids: Tensor
    bases: Tensor
    """Clusters x pixels x atoms."""

    @classmethod
    def learn(cls, patches: Tensor, features: Tensor, clusters: int, rounds: int) -> "Dictionary":
        """K-means on the features, which come in random order, and then PCA of each cluster's patches."""
        centroids = features[:clusters]
        numbers = torch.arange(len(centroids), device=features.device)[:, None]
        for _ in range(rounds):
            members = (nearest(features, centroids) == numbers).float()
            counts = members.sum(dim=1, keepdim=True)
            centroids = torch.where(counts > 0, members @ features / counts, centroids)
        scatter = torch.stack([group.T @ group for group in (patches[member > 0] for member in members)])
        # A few average patches complete the basis of a cluster that has too few of its own.
        scatter += SIZE * scatter.sum(dim=0) / len(patches)
        return cls(centroids, torch.linalg.eigh(scatter.cpu().double()).eigenvectors.to(patches))


class Coder:
    """Codes each patch in its own cluster's basis. Patches are packed into blocks of one cluster for one product."""

    def __init__(self, dictionary: Dictionary, plane: Tensor) -> None:
        self.labels = nearest(high_pass(plane), dictionary.centroids)
        counts = torch.bincount(self.labels, minlength=len(dictionary.bases))
        blocks = (counts + BLOCK - 1) // BLOCK
        spare = blocks * BLOCK - counts
        labels, order = self.labels.sort(stable=True)
        slots = torch.arange(len(order), device=plane.device) + (spare.cumsum(0) - spare)[labels]
        self.bases = dictionary.bases.repeat_interleave(blocks, dim=0)
        self.slot_of_patch = torch.empty_like(order).index_copy_(0, order, slots)
        self.patch_in_slot = order.new_zeros(len(self.bases) * BLOCK).index_copy_(0, slots, order)

    def encode(self, patches: Tensor) -> Tensor:
        return patches.index_select(0, self.patch_in_slot).view(-1, BLOCK, SIZE**2) @ self.bases

    def decode(self, codes: Tensor) -> Tensor:
        return (codes @ self.bases.mT).view(-1, SIZE**2).index_select(0, self.slot_of_patch)
