import torch

from cldiff.model.kinds import Architecture, build

TINY = {
    "kind": "refine",
    "widths": (16, 16),
    "blocks": (1, 1),
    "refiner_widths": (16, 16),
    "refiner_blocks": (1, 1),
    "refiner": "output",
    "attention": "energy",
    "sampling_steps": 3,
    "texture": 0.5,
}


def tiny(scale=4, **changes):
    torch.manual_seed(0)
    return build(Architecture(**TINY | changes), scale)
