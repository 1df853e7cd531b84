"""Inputs sharper than any reduction: sharpened scans, captions, rulers, halftones and dither.

A network that has never met them answers with coloured noise. It is taught to enlarge the harsh part as bicubic does.
"""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from cldiff.model import resample


def harshen(low: Tensor, high: Tensor, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """One pair, each 1 x 3 x side x side."""
    if random.random() < 0.15:
        harsh = low + random.uniform(2.5, 5) * (low - F.avg_pool2d(low, 3, 1, 1, count_include_pad=False))
    else:
        harsh = low
        for _ in range(random.integers(1, 3)):
            harsh = _marked(harsh, random)
    harsh = (harsh.clamp(0, 1) * 255).round() / 255
    return harsh, high + resample.enlarge(harsh - low, high.shape[2] // low.shape[2])


def _marked(low: Tensor, random: np.random.Generator) -> Tensor:
    """A two-tone pattern, over the whole patch or a rectangle of it, in one ink or two."""
    side = low.shape[2]
    field = torch.from_numpy(_grating(side, random) if random.random() < 0.4 else _speckle(side, random)).to(low)
    marks = (field > field.std() * random.uniform(-0.3, 1.3)).float()
    inks = random.random((2, 3, 1, 1)) if random.random() < 0.25 else random.permutation(2).reshape(2, 1, 1, 1)
    ink, ground = torch.from_numpy(inks).to(low)
    pattern = marks * ink + (1 - marks) * (ground if random.random() < 0.5 else low)
    opacity = torch.zeros_like(low)
    rows, columns = (slice(*np.sort(random.integers(side + 1, size=2))) for _ in range(2))
    area = (rows, columns) if random.random() < 0.4 else (slice(None), slice(None))
    opacity[..., area[0], area[1]] = min(random.uniform(0.1, 1.6), 1)
    return low.lerp(pattern, opacity)


def _grating(side: int, random: np.random.Generator) -> np.ndarray:
    """Lines, or two crossed sets of them as in a halftone screen."""
    y, x = np.mgrid[:side, :side]
    angle = random.integers(4) * math.pi / 4 if random.random() < 0.6 else random.uniform(0, math.pi)
    turns = angle + math.pi / 2 * np.arange(random.integers(1, 3))[:, None, None]
    pitch = max(random.uniform(1.5, 7), 2) / max(abs(math.cos(angle)), abs(math.sin(angle))) ** random.choice([-1, 0])
    return np.cos(2 * math.pi * (x * np.cos(turns) + y * np.sin(turns)) / pitch + random.uniform(0, 7)).sum(0)


def _speckle(side: int, random: np.random.Generator) -> np.ndarray:
    """Noise through a random filter, which gives anything from dither to short strokes. A few are in colour."""
    noise = random.standard_normal((3 if random.random() < 0.15 else 1, side, side))
    for axis in (1, 2):
        noise += random.uniform(-0.8, 1) * (np.roll(noise, 1, axis) + np.roll(noise, -1, axis))
    return noise
