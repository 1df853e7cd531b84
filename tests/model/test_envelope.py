"""Whatever the weights and the input, a result stays near the range of its input's neighbourhood."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from torch.nn import functional as F

from cldiff.model import resample, weights
from cldiff.model.tensors import to_tensor
from tests.model.tiny import tiny

CPU, SIDE, LEVEL = torch.device("cpu"), 32, 1 / 255
FORMAT_1 = Path(__file__).with_name("stored") / "refine-format-1.safetensors"
COLOURS = st.tuples(*[st.sampled_from([0, 255]) | st.integers(0, 255)] * 3)


@cache
def networks():
    """The shipped ones in both precisions, a file of format 1, and each kind with weights that make only noise."""
    wild = [tiny(4), tiny(2, refiner="input"), tiny(2, kind="pixel"), weights.load(FORMAT_1, CPU, torch.float32)]
    for network in wild:
        for name, value in network.named_parameters():
            if "head" in name:
                value.data.mul_(300)
    precisions = (torch.float32, torch.bfloat16)
    return wild + [weights.load(weights.shipped(scale), CPU, each) for scale in (2, 4) for each in precisions]


def chart(random):
    return random.integers(256, size=(4, 4, 3)).repeat(8, 0).repeat(8, 1) / 255


def text(random):
    image = Image.new("L", (SIDE, SIDE))
    ImageDraw.Draw(image).multiline_text(tuple(-random.integers(8, size=2)), "Plate 12\nink on silk\n" * 2, 255)
    return np.asarray(image)[..., None] / 255


def halftone(random):
    y, x = np.indices((SIDE, SIDE, 1))[:2] * random.uniform(0.8, np.pi)
    return np.cos(x) + np.cos(y) > random.uniform(-1, 1)


def noise(random):
    return random.random((SIDE, SIDE, 3))


@settings(max_examples=12)
@given(st.sampled_from([chart, text, halftone, noise]), COLOURS, COLOURS, st.integers(0, 99), st.sampled_from([0, 1]))
def test_no_result_strays_from_its_neighbourhood(pattern, ink, ground, seed, texture):
    share = pattern(np.random.default_rng(seed))
    low = to_tensor([np.rint(share * np.array(ink) + (1 - share) * np.array(ground)).astype(np.uint8)])
    high, least = F.max_pool2d(low, 7, 1, 3), -F.max_pool2d(-low, 7, 1, 3)
    slack = 1.05 * (high - least) + 4.1 * LEVEL  # three quarters of the range, and bicubic's own overshoot
    for network in networks():
        result = network.enlarge(low, texture=texture, seed=seed)
        assert (result <= F.interpolate(high + slack, scale_factor=network.scale)).all()
        assert (result >= F.interpolate(least - slack, scale_factor=network.scale)).all()


@settings(max_examples=12)
@given(COLOURS, st.sampled_from([0, 1]))
def test_flat_colour_stays_flat_beside_anything(colour, texture):
    pixels = np.random.default_rng(0).integers(256, size=(16, SIDE, 3), dtype=np.uint8)
    pixels[:, 12:] = colour
    for network in networks():
        result = network.enlarge(to_tensor([pixels]), texture=texture, seed=0)[..., 19 * network.scale :]
        assert (result - torch.tensor(colour).view(3, 1, 1) * LEVEL).abs().max() < 0.01 * LEVEL


@pytest.mark.parametrize("texture", [0, 1])
def test_an_even_ramp_stays_even(texture):
    y, x = np.indices((SIDE, SIDE))
    low = to_tensor([np.dstack([8 * x, 255 - 8 * y, 4 * (x + y)]).astype(np.uint8)])
    for network in networks():
        change = network.enlarge(low, texture=texture, seed=0) - resample.enlarge(low, network.scale)
        inner = slice(7 * network.scale, -7 * network.scale)
        assert change[..., inner, inner].abs().max() < 0.01 * LEVEL
