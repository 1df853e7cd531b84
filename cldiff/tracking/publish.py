"""The publish stage: DVC's outputs as MLflow runs and model versions. Running it again adds only what is missing."""

import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Run
from mlflow.entities.model_registry import ModelVersion

from cldiff import layout, locks
from cldiff.config import PARAMS, Config
from cldiff.evaluation.scores import Scores
from cldiff.files import read_json, read_jsonl, sha256
from cldiff.registry import store
from cldiff.tracking import champion, registry, runs


def publish(config: Config) -> Iterator[str]:
    """Yields what the user should be told."""
    with locks.lock("publish"), store.connected() as client:
        experiment = store.experiment_id(client, config.tracking.experiment)
        trained = config.per_scale([*config.variants])
        for name in config.methods:
            if name not in trained:
                _publish_baseline(client, experiment, config, Scores.read(layout.SCORES / name))
        for scale in config.scales:
            model, candidates = layout.scaled(config.tracking.model, scale), {}
            for variant, recipe in config.variants.items():
                scores = Scores.read(layout.SCORES / layout.scaled(variant, scale))
                kind = "baseline" if recipe.network.kind == "swinir" else "candidate"
                version = _publish_model(client, experiment, config, scores, model, kind)
                if kind == "candidate":
                    candidates[str(version.version)] = scores
            if candidates:
                yield from champion.choose(client, model, candidates, partial(_rescore, config))
    uri = store.address()
    yield f"Report: {(layout.REPORT / 'index.html').resolve()}"
    if uri.startswith("http"):
        yield f"MLflow: {store.scores_page(store.shown(uri), experiment)}"
    else:
        yield f"MLflow: `cldiff serve` shows the experiment {config.tracking.experiment} of {store.shown(uri)}"
    if config.synthetic:
        yield "The sample paintings are synthetic: these scores show that the pipeline works, not how good a model is."


def _publish_baseline(client: MlflowClient, experiment: str, config: Config, scores: Scores) -> None:
    key = _scores_key(scores)
    found = runs.find(client, experiment, method=scores.name, key=key)
    run = found[0] if found else runs.create(client, experiment, scores.name, key, {})
    if run.data.tags.get("published") != key:
        _log_scores(client, run, config, scores, "baseline")


def _publish_model(
    client: MlflowClient, experiment: str, config: Config, scores: Scores, model: str, kind: str
) -> ModelVersion:
    folder = layout.MODELS / scores.name
    weights = sha256(folder / layout.WEIGHTS)
    found = runs.find(client, experiment, method=scores.name, weights=weights)
    run = found[0] if found else runs.create(client, experiment, scores.name, weights, {"weights": weights})
    if run.data.tags.get("published") != _scores_key(scores):
        _log_training(client, run, folder)
        _log_scores(client, client.get_run(run.info.run_id), config, scores, kind)
    headline = read_json(layout.SCORES / scores.name / "metrics.json")
    tags = {
        "method": scores.name,
        **{key: f"{headline[key]:g}" for key in ("val_psnr", "psnr", "ssim", scores.look)},
        "data": _data_name(config),
        "data_version": scores.data_version,
        "commit": run.data.tags[runs.COMMIT],
        "weights": weights,
    }
    return registry.register(client, model, run.info.run_id, scores, tags)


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
    client.log_batch(run_id, runs.points(read_json(folder / "metrics.json") | scores.summary()))
    data = Dataset(_data_name(config), scores.data_version[:12], "local", '{"uri": "data/tiles"}')
    client.log_inputs(run_id, [DatasetInput(data)])
    client.log_text(run_id, pandas.DataFrame(scores.rows).to_csv(index=False), "per-image.csv")
    for path in (PARAMS, *sorted(folder.glob("*.png"))):
        client.log_artifact(run_id, str(path))
    if run.info.status != "FINISHED":
        client.set_terminated(run_id)
    for key, value in {"kind": kind, "data_version": scores.data_version, "published": _scores_key(scores)}.items():
        client.set_tag(run_id, key, value)


def _scores_key(scores: Scores) -> str:
    return runs.digest(asdict(scores))[:16]


def _data_name(config: Config) -> str:
    return "+".join(config.sources)[:200] + (" (synthetic)" if config.synthetic else "")


def _rescore(config: Config, version: ModelVersion) -> Scores:
    """The champion's own scores may be from other works, settings or code."""
    import torch

    from cldiff.evaluation.scoring.evaluate import evaluate
    from cldiff.model import weights

    network = weights.load(
        registry.download_weights(f"models:/{version.name}/{version.version}"), precision=torch.float32
    )
    with tempfile.TemporaryDirectory() as out:
        return evaluate("champion", network, config.evaluate, layout.TILES, layout.pairs(network.scale), Path(out))
