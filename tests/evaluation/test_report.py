import csv
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest

from cldiff.dataset.tiles.store import read_png, write_png
from cldiff.errors import CLDiffError
from cldiff.evaluation.report import build
from cldiff.evaluation.report.answer import answer, effect
from cldiff.evaluation.report.entries import ablations, read_entries
from cldiff.evaluation.report.page import Comparison
from cldiff.evaluation.scores import Scores
from cldiff.evaluation.scoring.evaluate import evaluate, evaluate_folder
from cldiff.files import write_json
from cldiff.methods import load
from cldiff.model import weights
from tests.evaluation.helpers import SETTINGS, enlarged, network, recipe, strokes, write_data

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


def write_model(folder, scale, seed=0, start_from=None, **changes):
    phases = {"predict": {"steps": 600}, "diffuse": {"steps": 600}, "polish": {"steps": 0}}
    described = recipe(seed=seed, start_from=start_from, network=changes, **phases)
    weights.save(network(scale, seed, **changes), folder / "weights.safetensors")
    write_json(folder / "run.json", {"recipe": asdict(described), "seconds": 12.0, "device": "CPU", "parameters": 1000})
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


def shifted(scores, **changes):
    return replace(scores, rows=[row | {name: row[name] + by for name, by in changes.items()} for row in scores.rows])


@pytest.mark.parametrize(
    "changes, expected",
    [
        ({}, "It made no measurable difference on clean and jpeg input."),
        ({"psnr": -0.001}, "It made no measurable difference on clean and jpeg input."),
        (
            {"psnr": -1},
            "It helped on clean and jpeg input. On clean input, PSNR is better by 1.00 ± 0.00 dB. This is one",
        ),
        ({"psnr": 1}, "It did harm on clean and jpeg input. On clean input, PSNR is worse by 1.00"),
        ({"psnr": -1, "colour_error": -1}, "It had mixed effects"),
    ],
)
def test_an_effect_is_said_plainly(data, methods, changes, expected):
    _, pair = ablations(read_entries(methods, data / "scores", "v1"))
    pair.second.runs[0] = shifted(pair.first.scores, **changes)
    assert effect("It", pair, "texture_error").startswith(expected)


def test_a_method_wins_only_by_a_measurable_lead(data, methods):
    ours, bicubic = read_entries({n: methods[n] for n in ("cldiff-x4", "bicubic-x4")}, data / "scores", "v1")
    bicubic.runs[None] = shifted(ours.scores, psnr=0.5, texture_error=0)
    fidelity, detail, *_ = answer([ours, bicubic], "texture_error")
    assert fidelity.startswith("×4: Bicubic at texture 0 is the most faithful") and "0.50 ± 0.00 dB better" in fidelity
    assert detail.startswith("×4: No clear winner by texture error") and "does beat" not in detail
    worse = replace(bicubic, title="Worse", runs={None: shifted(ours.scores, texture_error=0.2)})
    assert answer([ours, bicubic, worse], "texture_error")[1].endswith("It does beat Worse.")


def test_a_method_that_is_far_behind_is_left_off_the_charts(data, methods):
    entries = [entry for entry in read_entries(methods, data / "scores", "v1") if entry.scale == 4]
    entries[-1].runs[None] = shifted(entries[-1].scores, psnr=-20)
    assert entries[-1] in Comparison(4, entries, []).off_chart and entries[0] in Comparison(4, entries, []).charted


def test_the_answer_explains_the_star_where_it_first_appears(report):
    lines = (report / "answer.txt").read_text(encoding="utf-8").splitlines()
    assert "without attention" in next(line for line in lines if "CLDiff*" in line)
    assert any(line.startswith("×4: Attention (CLDiff against CLDiff*") for line in lines)


def adapted_report(folder, seen):
    write_data(folder, {("test", name): strokes(seed) for seed, name in enumerate("abc")}, [4], seen)
    file = write_model(folder / "model", 4, start_from="shipped")
    methods = {"cldiff-x4": file.parent, "shipped-x4": "shipped"}
    for name, model in zip(methods, (file, "shipped"), strict=True):
        settings = replace(SETTINGS, degraded_inputs=())
        evaluate(name, load(model, 4), settings, folder / "tiles", folder / "pairs/x4", folder / "scores" / name)
    build(methods, folder / "scores", folder / "tiles", folder / "pairs", folder / "report", synthetic=False)
    return (folder / "report/answer.txt").read_text(encoding="utf-8")


def test_adapting_is_judged_without_the_images_that_the_shipped_models_trained_on(tmp_path):
    text = adapted_report(tmp_path, seen="a")
    assert "Adapting (Adapted CLDiff against Shipped CLDiff)" in text and "1 of the 3 test images" in text
    values = Scores.read(tmp_path / "scores/cldiff-x4").values("psnr", "test", "faithful")
    psnr = read_csv(tmp_path / "report/results-x4-clean.csv")[0]["PSNR (dB)"]
    assert float(psnr) == pytest.approx((values["clean", "b"] + values["clean", "c"]) / 2)


def test_nothing_is_claimed_if_the_shipped_models_trained_on_every_test_image(tmp_path):
    assert adapted_report(tmp_path, seen="abc").startswith("No method can be judged")
    assert "3 of the 3 test images" in (tmp_path / "report/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("places", [{"clean": "."}, {"clean": "test/clean", "jpeg": "test/jpeg"}])
def test_a_folder_of_results_is_a_row_with_the_scores_of_the_method_that_made_it(data, methods, tmp_path, places):
    for kind, place in places.items():
        for path in (data / "pairs/x4/test" / kind).iterdir():
            result = enlarged(load("bicubic", 4), read_png(path))
            write_png(tmp_path / "theirs" / place / f"{path.name}.x4.png", result)
    shutil.copytree(data / "scores/bicubic-x4", tmp_path / "bicubic-x4")
    evaluate_folder(
        "theirs-x4", tmp_path / "theirs", SETTINGS, data / "tiles", data / "pairs/x4", tmp_path / "theirs-x4"
    )
    rows = {"bicubic-x4": "bicubic", "theirs-x4": tmp_path / "theirs"}
    build(rows, tmp_path, data / "tiles", data / "pairs", tmp_path / "report", synthetic=False)
    for kind in places:
        bicubic, theirs = read_csv(tmp_path / f"report/results-x4-{kind}.csv")
        assert theirs == bicubic | {"Method": "theirs", "Seconds": "", "Training": "given results"}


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
    assert page.locator("#answer li").first.bounding_box()["y"] < 150
    for words in ("synthetic", "Fig. 2", "Fig. 6", "7 and 8", "Fig. 9", "Fig. 10", "11 and 12", ODD_NAME, "<i>b"):
        assert words in text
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
