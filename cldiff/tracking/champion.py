"""Which version is the champion. Only validation works decide, and a person's choice stands."""

from collections.abc import Callable, Iterator, Mapping

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from cldiff.evaluation.scores import Scores

AUTOMATIC = "automatic_champion"
"""A tag of the registered model: the version that the pipeline last chose. If the alias differs, a person moved it."""
CALM_GRID = 5
"""A grid score up to this is no pattern. True scans have about 2."""


def fidelity(scores: Scores) -> float:
    return scores.mean("psnr", "val", "faithful")


def objection(candidate: Scores, champion: Scores) -> str | None:
    """Why the candidate does not beat the champion. Both were scored on the same works."""
    if fidelity(candidate) <= fidelity(champion):
        return f"validation PSNR {fidelity(candidate):.3f} dB does not beat {fidelity(champion):.3f}"
    look = candidate.look
    own, other = (scores.mean(look, "val", "default") for scores in (candidate, champion))
    if own > other:
        return f"looks worse: validation {look} {own:.4f} against {other:.4f}"
    own, other = (scores.mean("grid", "val", "default") for scores in (candidate, champion))
    if own > max(CALM_GRID, 1.5 * other):
        return f"prints a pattern: validation grid score {own:.1f} against {other:.1f}"
    return None


def choose(
    client: MlflowClient, name: str, current: Mapping[str, Scores], rescore: Callable[[ModelVersion], Scores]
) -> Iterator[str]:
    """Judge, once each, the versions of the registered model `name` that the workspace now holds. Yields the verdicts.

    `current` has their scores by version number, and `rescore` scores an older version on today's works.
    """
    model = client.get_registered_model(name)
    champion = str(model.aliases["champion"]) if "champion" in model.aliases else None
    held = champion is not None and model.tags.get(AUTOMATIC, champion) != champion
    new = [
        number
        for number in sorted(current, key=lambda number: -fidelity(current[number]))
        if number != champion and (champion is None or "verdict" not in client.get_model_version(name, number).tags)
    ]
    best, best_scores = champion, None
    if new and champion:
        best_scores = current.get(champion) or rescore(client.get_model_version(name, champion))
    for number in new:
        if best_scores and (reason := objection(current[number], best_scores)):
            verdict = f"lost to version {best}: {reason}"
        else:
            verdict = f"beat version {best}" if best else "first champion"
            best, best_scores = number, current[number]
            if held:
                verdict += ", and is the challenger, since a person chose the champion"
                client.set_registered_model_alias(name, "challenger", number)
            elif not _crown(client, name, number, instead_of=champion):
                yield f"{name}: the champion was moved while version {number} was being judged, and stays there"
                return
            else:
                champion = number
        client.set_model_version_tag(name, number, "verdict", verdict)
        yield f"{name} version {number} ({current[number].name}): {verdict}"
    if champion:
        yield f"models:/{name}@champion is version {champion}" + (", chosen by a person" if held else "")


def _crown(client: MlflowClient, name: str, number: str, instead_of: str | None) -> bool:
    model = client.get_registered_model(name)
    if str(model.aliases.get("champion")) != str(instead_of):
        return False
    if AUTOMATIC in model.tags:  # first, so that a crash between the next two lines is not taken for a person's choice
        client.delete_registered_model_tag(name, AUTOMATIC)
    client.set_registered_model_alias(name, "champion", number)
    client.set_registered_model_tag(name, AUTOMATIC, number)
    if "challenger" in model.aliases:
        client.delete_registered_model_alias(name, "challenger")
    return True
