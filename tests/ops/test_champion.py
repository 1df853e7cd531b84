"""The rule, against a real registry, with made-up scores."""

import itertools
from dataclasses import replace

import pytest

from cldiff.evaluation.scores import Scores
from cldiff.tracking import champion, contest

_names = itertools.count()


def scores(psnr, *, texture=0.5, cost=0.5, test_psnr=30.0, chart=0.0, **others):
    common = {"input": "clean", "image": "a", "steps": 3, "ssim": 0.8, "grid": 2.0, "weave_excess": 1.0, **others}
    rows = [
        {**common, "split": split, "texture": each, "psnr": value - (cost if each else 0)}
        for split, value in (("val", psnr), ("test", test_psnr))
        for each in {0.0, texture}
    ]
    return Scores("cldiff-x4", 4, "cpu", "data", ["clean"], {"faithful": 0.0, "default": texture}, 3, rows, chart)


class Registry:
    def __init__(self, client):
        self.client, self.name, self.current = client, f"model{next(_names)}", {}
        self.scores = {"bicubic": scores(27, texture=0, ssim=0.9), "shipped": scores(29.5)}
        client.create_registered_model(self.name)

    def add(self, *new, **tags):
        self.current = {}
        for each in new:
            number = self.client.create_model_version(self.name, "/none", tags=contest.quoted(each) | tags).version
            self.current[str(number)] = self.scores[f"models:/{self.name}/{number}"] = each

    def publish(self, *new, score=None, **tags):
        if new:
            self.add(*new, **tags)
        return "\n".join(champion.choose(self.client, self.name, self.current, score or self.scores.__getitem__))

    def choose(self, number):
        self.client.set_registered_model_alias(self.name, "champion", str(number))

    def delete_alias(self):
        self.client.delete_registered_model_alias(self.name, "champion")

    def delete_tag(self):
        self.client.delete_registered_model_tag(self.name, champion.AUTOMATIC)

    def tags(self, number):
        return self.client.get_model_version(self.name, str(number)).tags

    @property
    def aliases(self):
        return {alias: int(number) for alias, number in self.client.get_registered_model(self.name).aliases.items()}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    from mlflow import MlflowClient

    uri = f"sqlite:///{tmp_path_factory.mktemp('registry') / 'mlflow.db'}"
    return MlflowClient(uri, uri)


@pytest.fixture
def empty(client):
    return Registry(client)


@pytest.fixture
def registry(empty):
    empty.publish(scores(28, lpips=0.5))
    return empty


@pytest.mark.parametrize(
    ("candidate", "winner", "reason"),
    [
        (scores(28.1), 2, "beat version 1"),
        (scores(28.1, test_psnr=10), 2, "beat version 1"),
        (scores(28.1, lpips=0.4, ssim=0.7), 2, "beat version 1"),
        (scores(28), 1, "psnr 28.00000 against 28.00000"),
        (scores(27.9, lpips=0.1, test_psnr=50), 1, "psnr 27.90000 against 28.00000"),
        (scores(29, lpips=0.6), 1, "lpips 0.60000 against 0.50000"),
        (scores(29, texture_error=0.0, ssim=0.7), 1, "ssim 0.70000 against 0.80000"),
        (scores(29, lpips=0.1, grid=900), 1, "prints a pattern"),
    ],
)
def test_only_a_more_faithful_model_that_looks_no_worse_wins(registry, candidate, winner, reason):
    assert reason in registry.publish(candidate)
    assert registry.aliases == {"champion": winner}
    assert reason in registry.tags(2)["verdict"]


@pytest.mark.parametrize(
    ("first", "tags", "reason"),
    [
        (scores(26.9), {}, "lost to bicubic"),
        (scores(29), {"start_from": "shipped"}, "lost to its starting point, shipped"),
        (scores(30, weave_excess=1.5), {}, "mesh"),
        (scores(30, chart=0.3), {}, "saturated-colour"),
        (scores(30, cost=4), {}, "adds noise"),
    ],
)
def test_a_bad_first_model_is_not_crowned(empty, first, tags, reason):
    assert reason in empty.publish(first, **tags)
    assert empty.aliases == {}
    assert "no champion" in empty.publish(score=pytest.fail)
    empty.publish(scores(29.6), **tags)
    assert empty.aliases == {"champion": 2}


def test_a_champion_that_fails_a_check_yields_to_one_that_passes(registry):
    registry.scores[f"models:/{registry.name}/1"] = scores(29, chart=0.3)
    assert "version 1 ruins" in registry.publish(scores(28))
    assert registry.aliases == {"champion": 2}


def test_the_verdict_quotes_the_tags_of_both_versions(registry):
    registry.scores[f"models:/{registry.name}/1"] = scores(28.20003)  # on other works than at first
    registry.publish(scores(28.20001))
    own, other = (registry.tags(number)["val/all/faithful/psnr"] for number in (2, 1))
    assert (own, other) == ("28.20001", "28.20003")
    assert f"val/all/faithful/psnr {own} against {other}" in registry.tags(2)["verdict"]


def test_works_that_the_shipped_model_trained_on_do_not_decide():
    seen, unseen = scores(40, image="b", seen_by_shipped=True), scores(28)
    assert contest.means(replace(seen, rows=seen.rows + unseen.rows)) == contest.means(unseen)
    assert contest.means(seen.unseen())["val/all/faithful/psnr"] == 40


def test_without_validation_works_the_verdict_waits(registry):
    better = scores(30)
    assert "no validation work" in registry.publish(
        replace(better, rows=[row for row in better.rows if row["split"] == "test"])
    )
    assert registry.aliases == {"champion": 1}
    registry.current["2"] = better
    registry.publish()
    assert registry.aliases == {"champion": 2}


def test_the_best_of_several_wins(registry):
    registry.publish(scores(28.2), scores(29, ssim=0.5), scores(28.5))
    assert registry.aliases == {"champion": 4}


@pytest.mark.parametrize("hand_back", [Registry.delete_alias, Registry.delete_tag])
def test_a_persons_choice_stands_until_they_hand_it_back_and_so_does_their_next(registry, hand_back):
    registry.publish(scores(29))
    registry.choose(1)
    assert "chosen by a person" in registry.publish(scores(30))
    registry.publish(scores(28.5))
    assert registry.aliases == {"champion": 1, "challenger": 3}

    hand_back(registry)
    registry.publish()
    assert registry.aliases == {"champion": 3}

    registry.choose(2)
    registry.publish(scores(31))
    assert registry.aliases == {"champion": 2, "challenger": 5}


@pytest.mark.parametrize("hand_back", [Registry.delete_alias, Registry.delete_tag])
@pytest.mark.parametrize("number", [2, 3])
def test_a_choice_made_between_the_hand_back_and_the_next_run_stands(registry, hand_back, number):
    registry.publish(scores(29), scores(27.5))
    registry.choose(1)
    registry.publish()
    hand_back(registry)
    registry.choose(number)
    registry.publish(scores(31))
    assert registry.aliases == {"champion": number, "challenger": 4}


def test_the_next_best_follows_a_deleted_champion(registry):
    registry.publish(scores(29))
    registry.client.delete_model_version(registry.name, "2")
    registry.current = {}
    registry.publish()
    assert registry.aliases == {"champion": 1}


def test_a_choice_made_during_the_scoring_stands(registry):
    registry.publish(scores(27.5))

    def score(model):
        registry.choose(2)
        return registry.scores[model]

    registry.publish(scores(30), score=score)
    assert registry.aliases == {"champion": 2}
