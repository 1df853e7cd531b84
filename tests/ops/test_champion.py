"""The rule, against a real registry, with made-up scores."""

import itertools
import shutil

import pytest
from mlflow import MlflowClient

from cldiff.evaluation.scores import Scores
from cldiff.tracking import champion

_names = itertools.count()


def scores(psnr, look=0.5, grid=2.0, test_psnr=30.0):
    common = {"input": "clean", "image": "a", "steps": 3, "texture_error": look, "grid": grid}
    rows = [
        {**common, "split": split, "texture": texture, "psnr": value}
        for split, value in (("val", psnr), ("test", test_psnr))
        for texture in (0.0, 0.5)
    ]
    return Scores("cldiff-x4", 4, "cpu", "data", ["clean"], {"faithful": 0.0, "default": 0.5}, 3, rows)


class Registry:
    def __init__(self, client):
        self.client, self.name, self.scores = client, f"model{next(_names)}", {}
        client.create_registered_model(self.name)

    def publish(self, *new):
        current = {str(self.client.create_model_version(self.name, "/none").version): each for each in new}
        self.scores |= current
        return self.judge(current)

    def judge(self, current):
        return "\n".join(champion.choose(self.client, self.name, current, lambda old: self.scores[str(old.version)]))

    @property
    def aliases(self):
        return {alias: int(number) for alias, number in self.client.get_registered_model(self.name).aliases.items()}


@pytest.fixture(scope="module")
def client(built, tmp_path_factory):
    uri = f"sqlite:///{shutil.copy(built / 'mlflow.db', tmp_path_factory.mktemp('registry'))}"
    return MlflowClient(uri, uri)


@pytest.fixture
def registry(client):
    registry = Registry(client)
    registry.publish(scores(28))
    return registry


@pytest.mark.parametrize(
    ("candidate", "winner", "reason"),
    [
        (scores(28.1), 2, "beat version 1"),
        (scores(28.1, test_psnr=10), 2, "beat version 1"),
        (scores(28), 1, "does not beat"),
        (scores(27.9, look=0.1, test_psnr=50), 1, "does not beat"),
        (scores(29, look=0.6), 1, "looks worse"),
        (scores(29, look=0.1, grid=900), 1, "prints a pattern"),
    ],
)
def test_only_a_more_faithful_model_that_looks_no_worse_wins(registry, candidate, winner, reason):
    assert reason in registry.publish(candidate)
    assert registry.aliases == {"champion": winner}
    assert reason in registry.client.get_model_version(registry.name, "2").tags["verdict"]


def test_the_best_of_several_wins(registry):
    registry.publish(scores(28.2), scores(29, look=0.9), scores(28.5))
    assert registry.aliases == {"champion": 4}


def test_a_persons_choice_stands_until_they_hand_it_back(registry):
    registry.publish(scores(29))
    registry.client.set_registered_model_alias(registry.name, "champion", "1")
    registry.judge({"2": registry.scores["2"]})
    assert "chosen by a person" in registry.publish(scores(30))
    assert registry.aliases == {"champion": 1, "challenger": 3}

    registry.client.delete_registered_model_tag(registry.name, champion.AUTOMATIC)
    registry.publish(scores(31))
    assert registry.aliases == {"champion": 4}


def test_a_choice_made_during_the_judging_stands(registry):
    registry.publish(scores(27))
    registry.client.create_model_version(registry.name, "/none")

    def rescore(_):
        registry.client.set_registered_model_alias(registry.name, "champion", "2")
        return scores(28)

    list(champion.choose(registry.client, registry.name, {"3": scores(30)}, rescore))
    assert registry.aliases == {"champion": 2}
