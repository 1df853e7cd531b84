import io

import pytest
from ruamel.yaml import YAML

from cldiff import CLDiffError, config, presets
from cldiff.settings import merged
from tests.ops.workspaces import ROOT


def values(changes=None, preset="demo"):
    return YAML(typ="safe").load(presets.render(preset, changes))


def fault(settings):
    with pytest.raises(CLDiffError) as caught:
        config.parse(settings).schedule.check()
    return str(caught.value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trian": {}}, "trian: no such setting; did you mean train?"),
        ({"train": {"predict": {"steps": True}}}, "settings:\n  train.predict.steps: must be a number (got True)"),
        ({"variants": {"a": {"degraded": False}}}, "variants.a.degraded: must be a number"),
        ({"train": {"network": {"blocks": [1, True]}}}, "train.network.blocks.1: must be a number"),
        ({"sources": {"sample": {"kind": "sample", "count": True}}}, "sources.sample.count: must be a number"),
        ({"train": {"predict": {"rate": 0}}}, "train.predict.rate: must be greater than 0"),
        ({"train": {"degraded": float("nan")}}, "train.degraded: "),
        ({"train": {"predict": None}}, "train.predict: must be a mapping"),
        ({"variants": {"big": {"diffuse": {"patch": 20}}}}, "variants.big.diffuse.patch: must be a multiple of 16"),
        (
            {"variants": {"plain": {"network": {"atention": "none"}}}},
            "variants.plain.network.atention: no such setting; did you mean attention?",
        ),
        ({"variants": {"plain": {"network": {"attention": "off"}}}}, "variants.plain.network: attention must be"),
        ({"train": {"start_from": "shipped"}}, "variants.no-attention.network.attention would have no effect, because"),
        ({"variants": {"plain": 3}}, "variants.plain: must be a mapping"),
        (
            {"sources": {"mine": {"kind": "folder", "paht": "x"}}},
            "sources.mine.paht: no such setting; did you mean path",
        ),
        ({"sources": {"mine": {"kind": "foldre"}}}, "sources.mine.kind: must be one of sample, folder"),
        ({"sources": {"sample": {"kind": "sample", "count": 0}}}, "sources.sample.count: must be greater"),
        ({"sources": {}}, "sources: "),
        ({"scales": [3]}, "scales.0: must be 2 or 4"),
        ({"scales": [4, 4]}, "scales: a value is listed twice"),
        ({"baselines": ["lanczos"]}, "baselines.0: must be one of bicubic"),
        ({"variants": {"bicubic": {}}}, "bicubic-x2 names two methods"),
        ({"checkpoints": {"cldiff-x4": "peer.pth"}}, "cldiff-x4 names two methods"),
        ({"schedule": {"cron": "0 25 * * *"}}, "schedule.cron: "),
        ({"schedule": {"cron": "weekly"}}, "schedule.cron: "),
        ({"schedule": {"timezone": "Taipei"}}, "schedule.timezone: "),
    ],
)
def test_a_bad_setting_is_named(changes, message):
    assert message in fault(values(changes))


def test_a_misspelt_setting_of_train_is_named_once_with_the_right_spelling():
    settings = values()
    settings["train"]["optimiser"] = settings["train"].pop("optimizer")
    lines = [line.strip() for line in fault(settings).splitlines()[1:]]
    assert sorted(lines) == ["train.optimiser: no such setting; did you mean optimizer?", "train.optimizer: missing"]


@pytest.mark.parametrize("name", ["a b", "a;b", "$(a)", "../a", "a.b", "-a", "A", "a@b", "山水", "a\n", "", 7])
@pytest.mark.parametrize(
    ("section", "value"), [("sources", {"kind": "sample"}), ("variants", {}), ("checkpoints", "peer.pth")]
)
def test_names_are_safe_in_commands_and_paths(section, value, name):
    assert f"{section}.{name}: " in fault({**values(), section: {name: value}})


def test_a_variant_changes_only_what_it_names():
    loaded = config.parse(values({"variants": {"same": None, "fast": {"predict": {"steps": 7}}}}))
    assert loaded.variants["same"] == loaded.train
    assert loaded.variants["fast"].predict.steps == 7
    assert loaded.variants["fast"].predict.rate == loaded.train.predict.rate
    assert loaded.featured == "same"


def test_params_are_read_as_dvc_reads_them_however_they_were_saved(tmp_path):
    text = presets.render("demo", {"train": {"predict": {"rate": "RATE", "steps": 1e6}}, "variants": {"NO": {}}})
    text = text.replace("RATE", "1e-4").replace("NO:", "no:").replace("\n", "\r\n")
    (tmp_path / "params.yaml").write_bytes(text.encode("utf-8-sig"))
    assert config.load(tmp_path / "params.yaml").variants["no"].predict.rate == 0.0001


@pytest.mark.parametrize(
    ("text", "message"),
    [(b"", "must be a mapping"), (b"a: 1\na: 2", "duplicate key"), (b"a: \xe9\n", "not valid YAML")],
)
def test_a_damaged_file_is_named(tmp_path, text, message):
    (tmp_path / "params.yaml").write_bytes(text)
    with pytest.raises(CLDiffError, match=message):
        config.load(tmp_path / "params.yaml")


@pytest.mark.parametrize("name", presets.names())
def test_every_preset_is_valid(name):
    loaded = config.parse(values(preset=name))
    loaded.schedule.check()
    assert loaded.methods


def test_a_preset_extends_another_and_replaces_named_lists_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "FOLDER", tmp_path)
    (tmp_path / "first.yaml").write_text("train: {predict: {steps: 5}}\nvariants: {only: {}}\n")
    (tmp_path / "second.yaml").write_text("# About it.\nextends: first\ntrain: {predict: {batch: 2}}\n")
    text = presets.render("second")
    demo = YAML(typ="safe").load(ROOT / "params.yaml")
    wanted = merged(demo, {"train": {"predict": {"steps": 5, "batch": 2}}}) | {"variants": {"only": {}}}
    assert YAML(typ="safe").load(io.StringIO(text)) == wanted
    assert text.startswith("# About it.\n")
