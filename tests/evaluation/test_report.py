import csv
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest

from cldiff.errors import CLDiffError
from cldiff.evaluation.report import build
from cldiff.evaluation.report.entries import ablations, read_entries
from cldiff.evaluation.report.tables import verdict
from cldiff.evaluation.scores import Scores
from cldiff.evaluation.scoring.evaluate import evaluate
from cldiff.files import write_json
from cldiff.methods import load
from cldiff.model import weights
from cldiff.training.recipe import Phase, Polish, Predict, Recipe
from tests.evaluation.helpers import SETTINGS, network, strokes, write_data

ODD_NAME = "=<b>山|$x^$"
VARIANTS = {
    "cldiff": {},
    "cldiff-seed1": {"seed": 1},
    "none-seed1": {"attention": "none", "seed": 1},
    "none": {"attention": "none"},
    "channel": {"attention": "channel"},
    "wide-none": {"attention": "none", "widths": (24,)},
    "pixel": {"kind": "pixel", "sampling_steps": 5},
}


def write_model(folder, scale, seed=0, **changes):
    model, phase = network(scale, seed, **changes), {"steps": 600, "batch": 8, "patch": 64, "rate": 0.001}
    recipe = Recipe(
        seed=seed,
        start_from=None,
        network=model.architecture,
        predict=Predict(candidates=1, **phase),
        diffuse=Phase(**phase),
        polish=Polish(**phase | {"steps": 0}, perceptual=0, fidelity=0),
        optimizer="adam",
        anneal=True,
        degraded=0.5,
        harsh=0,
        validations=1,
        compile=False,
    )
    weights.save(model, folder / "weights.safetensors")
    write_json(folder / "run.json", {"recipe": asdict(recipe), "seconds": 12.0, "device": "CPU", "parameters": 1000})
    return folder / "weights.safetensors"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    names = [("val", "a"), ("test", "<i>b"), ("test", "c"), ("test", "d")]
    return write_data(tmp_path_factory.mktemp("data"), {key: strokes(seed) for seed, key in enumerate(names)})


@pytest.fixture(scope="module")
def methods(data):
    methods = {}

    def score(name, source, method, **changes):
        methods[name] = source
        folders = data / "tiles", data / f"pairs/x{method.scale}", data / "scores" / name
        evaluate(name, method, replace(SETTINGS, **changes), *folders, featured=name == "cldiff-x4")

    for variant, changes in VARIANTS.items():
        file = write_model(data / f"models/{variant}-x4", 4, **changes)
        degraded = () if variant == "pixel" else ("jpeg",)
        score(f"{variant}-x4", file.parent, load(file), sampling_steps=(1, 4), degraded_inputs=degraded)
    for scale in (2, 4):
        score(f"bicubic-x{scale}", "bicubic", load("bicubic", scale), degraded_inputs=("jpeg",))
    file = write_model(data / "peer", 4)
    score(ODD_NAME, file, load(file), degraded_inputs=("jpeg",))
    return methods


@pytest.fixture(scope="module")
def report(data, methods):
    build(methods, data / "scores", data / "tiles", data / "pairs", data / "report", synthetic=True)
    return data / "report"


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_seeds_form_one_row_and_only_recipes_equal_but_for_attention_are_paired(data, methods):
    pairs = ablations(read_entries(methods, data / "scores", "v1"))
    assert [[(first.name, second.name) for first, second in pair.runs] for pair in pairs] == [
        [("cldiff-x4", "none-x4"), ("cldiff-seed1-x4", "none-seed1-x4")],
        [("cldiff-x4", "channel-x4")],
    ]


def test_the_tables_hold_the_scores(data, report):
    def psnr(*names):
        return np.mean(
            [Scores.read(data / f"scores/{name}-x4").mean("psnr", "test", "faithful", "clean") for name in names]
        )

    first = read_csv(report / "results-x4-clean.csv")[0]
    assert float(first["PSNR (dB)"]) == pytest.approx(psnr("cldiff", "cldiff-seed1"), abs=1e-5)
    assert first["Training"] == "here: 1,200 steps on CPU, 2 seeds"
    row = read_csv(report / "ablation-clean.csv")[0]
    low, mean, high = (float(row["Δ PSNR (dB)" + end]) for end in (" low", "", " high"))
    assert low < mean < high
    assert mean == pytest.approx(psnr("cldiff", "cldiff-seed1") - psnr("none", "none-seed1"), abs=1e-5)
    assert [row["Steps"] for row in read_csv(report / "sampling-steps.csv")] == ["1", "2", "4"]


def test_the_verdict_says_plainly_what_is_measurable(data, methods):
    _, pair = ablations(read_entries(methods, data / "scores", "v1"))
    full = pair.first.scores
    pair.second.runs[0] = full
    assert verdict(pair, "texture_error").endswith("no measurable difference at this budget.")
    shifted = [row | {"psnr": row["psnr"] - 1, "colour_error": row["colour_error"] - 1} for row in full.rows]
    pair.second.runs[0] = replace(full, rows=shifted)
    text = verdict(pair, "texture_error")
    assert "PSNR (dB) is better, +1.000" in text and "Colour error is worse" in text and "one seed" in text


def test_names_stay_text_in_spreadsheets_and_markdown(report):
    assert read_csv(report / "results-x4-clean.csv")[-1]["Method"] == "'" + ODD_NAME
    markdown = (report / "tables.md").read_text(encoding="utf-8")
    assert r"| =\<b\>山\|\$x^\$ |" in markdown and r"CLDiff\*" in markdown and "synthetic" in markdown


def test_the_page_works_alone_in_a_browser(report, page, tmp_path):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    shutil.copy(report / "index.html", tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url] and not errors
    assert page.evaluate("document.images.length > 40 && [...document.images].every(image => image.naturalWidth)")
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    text = page.inner_text("body")
    for words in ("synthetic", "Fig. 2", "Fig. 6", "7 and 8", "Fig. 9", "Fig. 10", "11 and 12", ODD_NAME, "<i>b"):
        assert words in text
    assert "Too far behind for the charts: Pixel CLDiff." in text
    assert page.locator("b, i").count() == 0

    assert not page.is_visible("#results-x4-jpeg")
    page.click("#scores details:has(#results-x4-jpeg) summary")
    assert "Pixel" in page.inner_text("#results-x4-clean") and "Pixel" not in page.inner_text("#results-x4-jpeg")
    crop = page.locator("#crops img").first
    assert crop.bounding_box()["width"] == 48
    page.check("#zoom")
    assert crop.bounding_box()["width"] == 96
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_baselines_alone_make_a_report_without_the_synthetic_warning(data, methods, tmp_path):
    build({"bicubic-x2": "bicubic"}, data / "scores", data / "tiles", data / "pairs", tmp_path, synthetic=False)
    assert "synthetic" not in (tmp_path / "index.html").read_text(encoding="utf-8")
    assert [row["Method"] for row in read_csv(tmp_path / "results-x2-jpeg.csv")] == ["Bicubic"]


def test_missing_or_stale_scores_are_named(data, methods):
    with pytest.raises(CLDiffError, match="asds-x4 holds no scores"):
        read_entries({"asds-x4": "asds"}, data / "scores", "v1")
    with pytest.raises(CLDiffError, match="cldiff-x4 was scored on other data"):
        read_entries(methods, data / "scores", "v2")
