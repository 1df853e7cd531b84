"""Moving the `champion` alias. A person's choice stands until they hand it back."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from cldiff.errors import CLDiffError
from cldiff.evaluation.scores import Scores
from cldiff.tracking import contest

AUTOMATIC = "automatic_champion"
"""A tag of the registered model: where the pipeline put the alias. If the alias is elsewhere, a person moved it."""
NONE = "none"
CHOSEN = "chosen_champion"
"""Another: the person's choice when it was last seen, which is the one that deleting AUTOMATIC hands back."""


class Registered:
    """A registered model as it stood when this was made."""

    def __init__(self, client: MlflowClient, name: str) -> None:
        self.client, self.name = client, name
        model = client.get_registered_model(name)
        self.tags: dict[str, str] = model.tags
        self.champion, self.challenger = (
            str(model.aliases[alias]) if alias in model.aliases else None for alias in ("champion", "challenger")
        )

    @property
    def held(self) -> bool:
        """Whether a person chose the champion."""
        ours = self.tags.get(AUTOMATIC, self.tags.get(CHOSEN, NONE))
        return self.champion is not None and self.champion not in ours.split()

    @property
    def reopened(self) -> bool:
        """Whether the choice was handed back, or the champion was deleted."""
        return not self.held and (CHOSEN in self.tags or (not self.champion and self.tags.get(AUTOMATIC) != NONE))

    def hold(self, challenger: str | None) -> None:
        self._tag(CHOSEN, self.champion)
        self._tag(AUTOMATIC, NONE)
        self._challenge(challenger)

    def crown(self, number: str | None) -> None:
        moves = number is not None and number != self.champion
        if moves or self.reopened:
            self._challenge(None)
        if number and moves:
            # Both first, so that a crash around the next line is not taken for a person's choice.
            self._tag(AUTOMATIC, f"{self.champion or NONE} {number}")
            self.client.set_registered_model_alias(self.name, "champion", number)
            self.champion = number
        self._tag(AUTOMATIC, self.champion or NONE)
        self._tag(CHOSEN, None)

    def _challenge(self, number: str | None) -> None:
        if number and number != self.challenger:
            self.client.set_registered_model_alias(self.name, "challenger", number)
        elif self.challenger and not number:
            self.client.delete_registered_model_alias(self.name, "challenger")

    def _tag(self, key: str, value: str | None) -> None:
        if value and value != self.tags.get(key):
            self.client.set_registered_model_tag(self.name, key, value)
            self.tags[key] = value
        elif not value and key in self.tags:
            self.client.delete_registered_model_tag(self.name, key)
            del self.tags[key]


def choose(
    client: MlflowClient, name: str, current: Mapping[str, Scores], score: Callable[[str], Scores]
) -> Iterator[str]:
    """Give a verdict on each new version of the registered model `name`, or on all when the choice is reopened.

    `current` has the scores of the versions that the workspace holds, by number. `score` scores any other model, named
    as for `--model`, on the same validation works. Yields what the user should be told.
    """
    model, score = Registered(client, name), cache(score)
    versions = {str(each.version): each for each in client.search_model_versions(f"name = '{name}'")}
    if model.reopened:
        entrants = [number for number, each in versions.items() if number in current or "verdict" in each.tags]
        leaders: list[str] = []
    else:
        leaders = [*dict.fromkeys(filter(None, (model.champion, model.challenger if model.held else None)))]
        entrants = [number for number in current if number not in leaders and "verdict" not in versions[number].tags]

    @cache
    def scores_of(number: str) -> Scores:
        scores = current.get(number)
        if not scores or scores.chart_ruined is None:  # scores of format 1 lack the checks
            scores = score(f"models:/{name}/{number}")
            tags = {**contest.quoted(scores), "data_version": scores.data_version}
            for key, value in tags.items() - versions[number].tags.items():
                client.set_model_version_tag(name, number, key, value)
        return scores

    if entrants and not contest.means(next(iter(current.values()), None) or score("bicubic")):
        yield f"{name}: there is no validation work to choose a champion by; add paintings"
    else:
        verdicts = {}
        for number in sorted(entrants, key=int):
            won, verdicts[number] = _verdict(versions[number], leaders, scores_of, score)
            if won:
                leaders = [number]
                verdicts[number] += "; the challenger, since a person chose the champion" if model.held else ""
        now = Registered(client, name)
        if (now.champion, now.held) != (model.champion, model.held):
            yield f"{name}: a person moved the champion while versions were being scored, and it stays there"
            return
        best = leaders[-1] if leaders else None
        if model.held:
            model.hold(best if best != model.champion else None)
        else:
            model.crown(best)
        for number, verdict in verdicts.items():
            client.set_model_version_tag(name, number, "verdict", verdict)
            yield f"{name} version {number} ({versions[number].tags.get('method')}): {verdict}"
    if model.champion:
        by_whom = ", chosen by a person; delete the alias to hand the choice back" if model.held else ""
        yield f"models:/{name}@champion is version {model.champion}{by_whom}"
    elif current:
        yield f"{name} has no champion (see each version's `verdict` tag); the newest is models:/{name}/latest"


def _verdict(
    version: ModelVersion, leaders: list[str], scores_of: Callable[[str], Scores], score: Callable[[str], Scores]
) -> tuple[bool, str]:
    """Whether the version beats bicubic, the model that it started from, and the leading versions."""
    own = scores_of(str(version.version))
    if fault := contest.fault(own):
        return False, f"refused: {fault}"
    rivals, notes = {"bicubic": score("bicubic")}, []
    if start := version.tags.get("start_from"):
        try:
            rivals[f"its starting point, {start}"] = score(start)
        except CLDiffError:  # an older version's file may be gone
            notes.append(f"its starting point, {start}, could not be scored")
    for number in leaders:
        if fault := contest.fault(scores := scores_of(number)):
            notes.append(f"version {number} {fault}")
        else:
            rivals[f"version {number}"] = scores
    for title, rival in rivals.items():
        won, figures = contest.compare(own, rival)
        if not won:
            return False, f"lost to {title}: {figures}"
    return True, "; ".join([f"beat {title}: {figures}", *notes])
