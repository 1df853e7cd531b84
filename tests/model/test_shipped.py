import numpy as np
import pytest
from PIL import Image, ImageDraw

from cldiff import Upscaler
from cldiff.dataset.pairs.degrade import benchmark_input
from cldiff.dataset.tiles.augment import centre
from cldiff.evaluation.scoring.ground_truth import GroundTruth
from cldiff.images.reading import read_srgb
from cldiff.model import weights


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
    assert default["psnr"] > bicubic["psnr"] - 0.5
    assert default["texture_error"] < faithful["texture_error"]
    assert default["colour_error"] < 0.5
    assert default["grid"] < 4


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("colour", [(255, 255, 255), (215, 200, 170), (20, 20, 20)])
def test_a_blank_stays_calm(scale, colour):
    result = Upscaler.load(None, scale)(np.full((64, 64, 3), colour, np.uint8))
    assert np.abs(result - np.array(colour)).mean() < 1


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
