"""The publish stage. Most retrains change nothing, and then it does not spend seconds on importing MLflow."""

from collections.abc import Iterator
from pathlib import Path

from cldiff import layout, locks
from cldiff.config import Config
from cldiff.files import read_json, write_json
from cldiff.registry import store
from cldiff.tracking import abandoned, experiment

FORMAT = 1


def publish(config: Config) -> Iterator[str]:
    """Yields what the user should be told."""
    with locks.lock("publish"):
        abandoned.close_all()
        memo = layout.scratch("published.json")
        last = read_json(memo) if memo.exists() else {}
        if store.is_own() and last.get("format") == FORMAT and last["state"] == _state():
            yield from last["lines"]
        else:
            yield from _add_missing(config)
            if store.is_own():
                # A second pass changes nothing, unless a person did something in MLflow during the first.
                state = _state()
                write_json(memo, {"format": FORMAT, "state": state, "lines": _add_missing(config)})
    yield f"Report: {(layout.REPORT / 'index.html').resolve()}"
    uri = store.shown(store.address())
    if uri.startswith("http"):
        yield f"MLflow: {experiment.scores_page(uri, config)}"
    else:
        yield f"MLflow: `cldiff serve` shows the experiment {config.tracking.experiment} of {uri}"
    if config.synthetic:
        yield "The sample paintings are synthetic: these scores show that the pipeline works, not how good a model is."


def _add_missing(config: Config) -> list[str]:
    from cldiff.tracking import outputs

    with store.connected() as client:
        return list(outputs.add_missing(client, config))


def _state() -> dict[str, list[int]]:
    """Changes with the store, and with anything that is published to it."""
    database = store.database_file()
    paths = [
        *(layout.PARAMS, database, *database.parent.glob(f"{database.name}-wal")),
        *(*layout.SCORES.glob("*/*"), *layout.MODELS.glob("*/*"), *Path(__file__).parent.glob("*.py")),
    ]
    return {str(path.resolve()): [path.stat().st_size, path.stat().st_mtime_ns] for path in paths if path.exists()}
