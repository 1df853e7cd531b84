"""DVC's outputs as MLflow runs and model versions. Only what is missing is added, and not what a person deleted."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Run

from cldiff import layout, methods
from cldiff.config import Config
from cldiff.evaluation.scores import Scores
from cldiff.files import read_json, read_jsonl, sha256
from cldiff.tracking import champion, contest, runs, versions
from cldiff.tracking.experiment import find as find_experiment


def add_missing(client: MlflowClient, config: Config) -> Iterator[str]:
    """Yields the verdicts, and who is champion."""
    experiment = find_experiment(client, config)
    trained = config.per_scale([*config.variants])
    for name in config.methods:
        if name not in trained:
            _add_baseline(client, experiment, config, Scores.read(layout.SCORES / name))
    for scale in config.scales:
        model, candidates = layout.scaled(config.tracking.model, scale), {}
        for variant, recipe in config.variants.items():
            scores = Scores.read(layout.SCORES / layout.scaled(variant, scale))
            kind = "baseline" if recipe.network.kind == "swinir" else "candidate"
            start = (recipe.start_from or "").replace("{scale}", str(scale))
            if not (number := _add_model(client, experiment, config, scores, model, kind, start)):
                yield f"{scores.name} is not registered again, since a person deleted it from {model}"
            elif kind == "candidate":
                candidates[number] = scores
        if versions.exists(client, model):
            yield from champion.choose(client, model, candidates, partial(_validation_scores, config, scale))


def _add_baseline(client: MlflowClient, experiment: str, config: Config, scores: Scores) -> None:
    key = _scores_key(scores)
    found = runs.find(client, experiment, method=scores.name, key=key)
    run = found[0] if found else runs.create(client, experiment, scores.name, key, {})
    if run.data.tags.get("published") != key and not runs.is_deleted(run):
        _log_scores(client, run, config, scores, "baseline")


def _add_model(
    client: MlflowClient, experiment: str, config: Config, scores: Scores, model: str, kind: str, start: str
) -> str | None:
    folder = layout.MODELS / scores.name
    weights = sha256(folder / layout.WEIGHTS)
    found = runs.find(client, experiment, method=scores.name, weights=weights)
    run = found[0] if found else runs.create(client, experiment, scores.name, weights, {"weights": weights})
    if run.data.tags.get("published") != _scores_key(scores) and not runs.is_deleted(run):
        _log_training(client, run, folder)
        _log_scores(client, client.get_run(run.info.run_id), config, scores, kind)
    tags = {
        "method": scores.name,
        **contest.quoted(scores),
        **({"start_from": start} if start else {}),
        "data": _data_name(config),
        "data_version": scores.data_version,
        "commit": run.data.tags[runs.COMMIT],
        "weights": weights,
    }
    return versions.register(client, model, run, scores, tags)


def _log_training(client: MlflowClient, run: Run, folder: Path) -> None:
    run_id, about = run.info.run_id, read_json(folder / "run.json")
    runs.log_settings(client, run, {"train": about["recipe"], "parameters": about["parameters"]})
    client.set_tag(run_id, "trained_on", about["device"])
    logged = {(key, point.step) for key in run.data.metrics for point in client.get_metric_history(run_id, key)}
    history = runs.curves(read_jsonl(folder / "history.jsonl"))
    missing = [point for point in history if (point.key, point.step) not in logged]
    client.log_batch(run_id, [*missing, *runs.points({"training_seconds": about["seconds"]})])


def _log_scores(client: MlflowClient, run: Run, config: Config, scores: Scores, kind: str) -> None:
    run_id, folder = run.info.run_id, layout.SCORES / scores.name
    sections = {name: asdict(getattr(config, name)) for name in ("augment", "pairs")}
    runs.log_settings(client, run, {"scale": scores.scale, **sections})
    headline = {name: round(value, 4) for name, value in scores.headline().items()}  # as in data/metrics
    client.log_batch(run_id, runs.points(headline | scores.summary() | contest.means(scores)))
    data = Dataset(_data_name(config), scores.data_version[:12], "local", '{"uri": "data/tiles"}')
    client.log_inputs(run_id, [DatasetInput(data)])
    client.log_text(run_id, pandas.DataFrame(scores.rows).to_csv(index=False), "per-image.csv")
    for path in (layout.PARAMS, *sorted(folder.glob("*.png"))):
        client.log_artifact(run_id, str(path))
    if run.info.status != "FINISHED":
        client.set_terminated(run_id)
    for key, value in {"kind": kind, "data_version": scores.data_version, "published": _scores_key(scores)}.items():
        client.set_tag(run_id, key, value)


def _scores_key(scores: Scores) -> str:
    return runs.digest(asdict(scores))[:16]


def _data_name(config: Config) -> str:
    return "+".join(config.sources)[:200] + (" (synthetic)" if config.synthetic else "")


def _validation_scores(config: Config, scale: int, model: str) -> Scores:
    """On today's works, with today's settings and code, which an older version's own scores may not be."""
    if model in config.baselines:
        return Scores.read(layout.SCORES / layout.scaled(model, scale))
    import torch

    from cldiff.evaluation.scoring.evaluate import score

    method = methods.load(model, scale, precision=torch.float32)
    return score(model, method, config.evaluate, layout.TILES, layout.pairs(scale), splits=("val",))
