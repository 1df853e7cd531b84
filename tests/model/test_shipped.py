from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from cldiff import Upscaler, methods
from cldiff.collect.drawing import landscape
from cldiff.dataset.pairs.degrade import benchmark_input
from cldiff.dataset.tiles.augment import centre
from cldiff.dataset.tiles.store import read_png
from cldiff.evaluation.scores import MOST_CHART_RUINED
from cldiff.evaluation.scoring.chart import chart, ruined
from cldiff.evaluation.scoring.evaluate import seal_error
from cldiff.evaluation.scoring.ground_truth import GroundTruth
from cldiff.images.pixels import luma, psnr
from cldiff.images.reading import read_srgb
from cldiff.model import weights
from cldiff.model.tensors import to_pixels, to_tensor

STORED = Path(__file__).with_name("stored")


def test_the_weights_are_light():
    assert sum(weights.shipped(scale).stat().st_size for scale in (2, 4)) < 15e6


@pytest.mark.parametrize("scale", [2, 4])
def test_on_paintings_the_prediction_beats_bicubic_and_texture_keeps_the_colours(reference, scale):
    crops = [centre(read_srgb(path), 192) for path in sorted((reference / "paintings/val").iterdir())]
    lows = [benchmark_input(crop, scale, "clean") for crop in crops]

    def scores(model, texture):
        upscaler = Upscaler.load(model, scale)
        rows = [
            GroundTruth(t).measure(upscaler(low, texture=texture), scale) for low, t in zip(lows, crops, strict=True)
        ]
        return {name: np.mean([row[name] for row in rows]) for name in rows[0]}

    bicubic, faithful, default = scores("bicubic", 0), scores(None, 0), scores(None, None)
    assert faithful["psnr"] > bicubic["psnr"] + 0.5
    assert default["psnr"] > bicubic["psnr"] - 1
    assert default["texture_error"] < faithful["texture_error"]
    assert default["colour_error"] < bicubic["colour_error"]
    assert default["grid"] < 4


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("texture", [0, None])
def test_saturated_colours_are_not_ruined(scale, texture):
    result = Upscaler.load(None, scale)(benchmark_input(chart(scale), scale, "clean"), texture=texture)
    assert ruined(result, chart(scale), scale) < MOST_CHART_RUINED


@pytest.mark.parametrize("scale", [2, 4])
def test_a_seal_from_a_jpeg_is_nearer_its_red_than_by_bicubic(scale):
    seal = Image.new("RGB", (384, 384), (215, 200, 170))
    draw = ImageDraw.Draw(seal)
    draw.multiline_text((40, 30), "HETF\nELHT\nTFEH", (185, 55, 45), font_size=100, stroke_width=1)
    draw.rectangle((20, 20, 364, 364), outline=(185, 55, 45), width=12)
    square = np.asarray(seal.reduce(3))
    ours, bicubic = (seal_error(methods.load(model, scale), square, 0) for model in (None, "bicubic"))
    assert ours < 0.75 * bicubic


def printed_caption():
    image = Image.new("L", (512, 512), 235)
    ImageDraw.Draw(image).multiline_text((4, 0), "Plate 12. Ink on silk, 158 cm\n" * 12, 25, font_size=38)
    return np.asarray(image.reduce(2))


def halftone_plate(pitch):
    y, x = np.indices((512, 512))
    screen = (np.cos((x + y) * np.pi / pitch / 2**0.5) + np.cos((x - y) * np.pi / pitch / 2**0.5)) / 4 + 0.5
    tones = np.asarray(landscape(0, 1, 512).convert("L"))[:512, :512] / 255
    return np.asarray(Image.fromarray(np.where(tones > screen, 235, 25).astype(np.uint8)).reduce(2))


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("kind", ["clean", "jpeg"])
@pytest.mark.parametrize("pitch", [None, 6, 12], ids=["caption", "fine halftone", "coarse halftone"])
def test_print_comes_out_no_worse_than_by_bicubic(scale, kind, pitch, request):
    if (scale, pitch) == (4, 6):
        request.applymarker(pytest.mark.xfail(reason="0.2 dB under bicubic, as the model card says", strict=True))
    page = np.dstack([halftone_plate(pitch) if pitch else printed_caption()] * 3)
    low = benchmark_input(page, scale, kind)
    ours, bicubic = (psnr(luma(Upscaler.load(model, scale)(low)), luma(page)) for model in (None, "bicubic"))
    assert ours > bicubic - 0.1


@pytest.mark.parametrize("scale", [2, 4])
def test_two_tile_sizes_agree_within_a_level(scale):
    low = benchmark_input(np.asarray(landscape(0, 2, 160 * scale))[: 96 * scale, : 160 * scale], scale, "jpeg")
    small, large = (Upscaler.load(None, scale, tile=tile)(low).astype(int) for tile in (48, 512))
    assert np.abs(small - large).max() <= 1


def regression_sheet(scale):
    """After changing the weights on purpose, store this as stored/shipped-xSCALE.png."""
    network = methods.load(None, scale, device="cpu", precision=torch.float32)
    low = to_tensor([read_png(STORED / "painting.png")])
    return np.hstack([to_pixels(network.enlarge(low, texture=t, seed=0))[0] for t in (0, network.default_texture)])


@pytest.mark.parametrize("scale", [2, 4])
def test_a_synthetic_painting_gives_the_stored_result(scale):
    assert np.abs(regression_sheet(scale).astype(int) - read_png(STORED / f"shipped-x{scale}.png")).max() <= 1


def caption():
    image = Image.new("1", (64, 64), 1)
    ImageDraw.Draw(image).multiline_text((0, 0), "Plate 12, ink on silk\n" * 6, fill=0, spacing=1)
    return image


HARSH = {
    "caption": caption(),
    "dither": Image.linear_gradient("L").resize((64, 64)).convert("1"),
    "ruler": Image.fromarray(np.indices((64, 64))[0] % 5 > 0),
    "checks": Image.fromarray(np.indices((64, 64)).sum(0) % 2 > 0),
}


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("name", HARSH)
def test_marks_sharper_than_any_painting_do_not_turn_to_noise(scale, name):
    image = np.asarray(HARSH[name].convert("RGB")) / 255 * (0.9, 0.8, 0.7)
    ours, bicubic = (Upscaler.load(model, scale)(image) for model in (None, "bicubic"))
    assert np.abs(ours - bicubic).mean() < 0.08
