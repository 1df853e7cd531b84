"""Learns ASDS's sub-dictionaries and autoregressive models: `python -m cldiff.evaluation.sparse.learn FOLDER`."""

from pathlib import Path

import torch
import typer
from safetensors.torch import save_file
from torch import Tensor

from cldiff import bt601
from cldiff.dataset.pairs.degrade import reduce
from cldiff.images.folders import walk
from cldiff.images.reading import read_srgb
from cldiff.methods.sparse.asds import LEARNED
from cldiff.methods.sparse.dictionary import Dictionary, nearest, training_patches
from cldiff.methods.sparse.patches import SIZE

CLUSTERS = 128
PATCHES_AN_IMAGE = 4000
CENTRE = 4


def error_filter(patches: Tensor) -> Tensor:
    """The 3 x 3 filter that gives a pixel less its least-squares prediction from the eight around it."""
    windows = patches.view(-1, SIZE, SIZE).unfold(1, 3, 1).unfold(2, 3, 1).reshape(-1, 9).double()
    # Minimise the mean square of the output, with a centre tap of 1 and no response to a flat area.
    inverse = torch.linalg.inv(windows.T @ windows + 100 * torch.eye(9))
    constraints = torch.stack([torch.eye(9)[CENTRE], torch.ones(9)], dim=1).double()
    return (inverse @ constraints @ torch.linalg.inv(constraints.T @ inverse @ constraints))[:, 0].float()


def learn(folder: Path, out: Path = LEARNED) -> None:
    """Learn from the images in FOLDER, halved to shed their compression and soft focus."""
    samples = []
    for path in walk(folder).images:
        plane = torch.from_numpy(reduce(read_srgb(path), 2)).float() @ torch.tensor(bt601.WEIGHTS)
        samples.append(training_patches([plane], PATCHES_AN_IMAGE))
    patches, features = (torch.cat(part) for part in zip(*samples, strict=True))
    order = torch.randperm(len(patches), generator=torch.Generator().manual_seed(0))
    dictionary = Dictionary.learn(patches[order], features[order], CLUSTERS, rounds=20)
    labels = nearest(features, dictionary.centroids)
    filters = torch.stack([error_filter(patches[labels == cluster]) for cluster in range(len(dictionary.bases))])
    small = {"centroids": dictionary.centroids.half(), "bases": dictionary.bases.half().contiguous()}
    save_file({**small, "filters": filters}, out)


if __name__ == "__main__":
    typer.run(learn)
