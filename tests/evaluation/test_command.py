import json
import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image
from scipy.stats import ttest_rel
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio
from typer.testing import CliRunner

from cldiff.cli import app
from cldiff.dataset.pairs.degrade import blur
from cldiff.dataset.tiles.store import write_png
from cldiff.errors import CLDiffError
from cldiff.methods import load
from tests.evaluation.helpers import enlarged, set5, strokes

TRUTHS = {"leaf-1": strokes(0), "leaf-10": strokes(1), "leaf-1_b": strokes(2), "宋/é v1.2": strokes(3, 43, 50)}


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, pixels in TRUTHS.items():
        write_png(tmp_path / f"truths/{name}.png", pixels)
    write_results(tmp_path / "results")


def write_results(folder, ending="", deviation=1):
    for name, pixels in TRUTHS.items():
        write_png(folder / f"{name}{ending}.png", blur(pixels, deviation))


def evaluate(*options, folders=("results", "truths")):
    outcome = CliRunner().invoke(
        app, ["evaluate", *map(str, folders), "--scale", "4", *options], catch_exceptions=False
    )
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout) if "--json" in options else outcome.stdout


def psnrs(scores):
    return {row["image"]: row["psnr"] for row in scores["images"]}


def test_each_image_is_scored_by_the_protocol():
    def psnr(pixels):
        height, width = (length // 4 * 4 - 4 for length in pixels.shape[:2])
        planes = (rgb2ycbcr(image)[4:height, 4:width, 0] for image in (pixels, blur(pixels, 1)))
        return peak_signal_noise_ratio(*planes, data_range=255)

    scores, expected = evaluate("--json"), {name: psnr(pixels) for name, pixels in TRUTHS.items()}
    assert psnrs(scores) == pytest.approx(expected)
    assert scores["mean"]["psnr"] == pytest.approx(np.mean([*expected.values()]))
    assert f"{scores['mean']['psnr']:.2f}   {scores['mean']['ssim']:.4f}" in evaluate()


@pytest.mark.parametrize("ending", ["x4", "_out", ".png.x4"])
def test_a_result_may_add_an_ending_to_its_name(tmp_path, ending):
    write_results(tmp_path / "named", ending)
    write_results(tmp_path / "named", ending + ".uncertainty", 5)
    assert psnrs(evaluate("--json", folders=("named", "truths"))) == psnrs(evaluate("--json"))


def test_a_result_saved_in_another_way_has_the_same_score(tmp_path):
    expected, file = psnrs(evaluate("--json")), tmp_path / "results/宋/é v1.2.png"
    with Image.open(file) as image:
        image.crop((0, 0, 48, 40)).convert("RGBA").save(unicodedata.normalize("NFD", str(file.with_suffix(".TIF"))))
    file.unlink()
    (tmp_path / "results/._leaf-1.png").write_text("litter")
    assert psnrs(evaluate("--json")) == expected


def test_every_missing_ambiguous_unreadable_or_wrong_sized_result_is_named(tmp_path):
    (tmp_path / "results/leaf-1.png").unlink()
    write_png(tmp_path / "results/leaf-10.png", strokes(0, 24, 48))
    shutil.copy(tmp_path / "results/leaf-1_b.png", tmp_path / "results/leaf-1_b.jpg")
    (tmp_path / "results/宋/é v1.2.png").write_text("<html>")
    with pytest.raises(CLDiffError) as caught:
        evaluate()
    for words in (
        "of leaf-1 is missing",
        "leaf-10.png: it is 48 x 24 px, and should be 48 x 48",
        "1_b.jpg and",
        "v1.2.png",
    ):
        assert words in str(caught.value)


def test_a_result_that_is_cut_short_is_never_scored(tmp_path):
    file = tmp_path / "results/leaf-1.png"
    file.write_bytes(file.read_bytes()[:-400])
    with pytest.raises(CLDiffError, match=r"leaf-1\.png"):
        evaluate()


def test_unusable_ground_truths_and_devices_are_named(tmp_path):
    with pytest.raises(CLDiffError, match="not 'gpu'"):
        evaluate("--device", "gpu")
    (tmp_path / "empty").mkdir()
    with pytest.raises(CLDiffError, match="empty holds no images"):
        evaluate(folders=("results", "empty"))
    write_png(tmp_path / "truths/tiny.png", strokes(0, 12, 48))
    Image.new("1", (6000, 6000)).save(tmp_path / "truths/huge.png")
    with pytest.raises(CLDiffError, match=r"(?s)huge\.png.*over the limit.*tiny\.png: it is under 20"):
        evaluate()


def test_two_folders_get_paired_intervals(tmp_path):
    write_results(tmp_path / "softer", deviation=2)
    scores = evaluate("--against", "softer", "--json")
    expected = ttest_rel([*psnrs(scores).values()], [*psnrs(scores["against"]).values()]).confidence_interval()
    found = scores["difference"]["psnr"]
    assert (found["low"], found["high"], found["measurable"]) == pytest.approx((*expected, True))
    for order in ("results", "softer"), ("softer", "results"):
        lines = evaluate("--against", order[1], folders=(order[0], "truths")).splitlines()
        assert [line.endswith("results is better") for line in lines if "±" in line] == [True] * 4


def test_one_image_gives_no_interval_and_lpips_is_an_option(tmp_path, vgg_weights):
    write_png(tmp_path / "one/leaf-10.png", TRUTHS["leaf-10"])
    scores = evaluate("--against", "one", "--json", "--vgg-weights", str(vgg_weights), folders=("results", "one"))
    assert scores["mean"]["frechet"] > 0 and scores["against"]["mean"]["lpips"] == 0
    assert scores["difference"]["lpips"] == {
        "mean": scores["mean"]["lpips"],
        "low": None,
        "high": None,
        "measurable": False,
    }


def test_bicubic_has_its_known_set5_scores(reference, tmp_path):
    for name, (_, low) in zip(("baby", "bird", "butterfly", "head", "woman"), set5(reference, 4), strict=True):
        write_png(tmp_path / f"set5/{name}x4.png", enlarged(load("bicubic", 4), low))
    mean = evaluate("--json", folders=("set5", reference / "benchmarks/Set5/HR"))["mean"]
    assert (mean["psnr"], mean["ssim"]) == (pytest.approx(28.43, abs=0.01), pytest.approx(0.8113, abs=2e-4))
