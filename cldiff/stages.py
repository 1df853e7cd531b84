"""The commands of dvc.yaml: `python -m cldiff.stages STAGE [ARGUMENT...]`, run in a workspace.

Each hands its settings and paths to the function that does the work, and imports only what that needs. So a host
without DVC, Prefect or MLflow can run all but `check` and `publish`.
"""

from __future__ import annotations

import argparse
import inspect
import logging
import os
import sys
from collections.abc import Callable, Collection
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from cldiff import layout, locks
from cldiff.errors import CLDiffError
from cldiff.files import read_json, read_jsonl, write_json
from cldiff.workspace import template

if TYPE_CHECKING:
    from cldiff.collect.records import Outcome
    from cldiff.config import Config
    from cldiff.methods.method import Method


def check(config: Config) -> None:
    """Check the settings and the files that they name, and let DVC watch those files."""
    from cldiff.evaluation.scoring.check import check as check_evaluation
    from cldiff.workspace import inputs

    config.schedule.check()
    inputs.check(config)
    check_evaluation(config.evaluate, config.checkpoints.values(), config.scales)
    inputs.link(config)
    inputs.drop_unused(config)


def crawl(config: Config, source: str) -> None:
    """List a source's images and their rights."""
    from cldiff.collect.crawl import crawl

    with locks.sole_writer(layout.RECORDS / source, keep=True) as out:
        cache = layout.scratch("collect")
        _tell(source, "listed", crawl(source, config.sources[source], config.collect, out, cache, _say(source)))


def fetch(config: Config, source: str) -> None:
    """Download a source's images."""
    from cldiff.collect.fetch import fetch

    records, cache = layout.RECORDS / source, layout.scratch("collect")
    with locks.sole_writer(layout.ORIGINALS / source, keep=True) as out:
        _tell(
            source, "stored", fetch(source, config.sources[source], config.collect, records, out, cache, _say(source))
        )


def _say(source: str) -> Callable[[str], None]:
    return lambda line: print(f"{source}: {line}", flush=True)


def _tell(source: str, verb: str, outcome: Outcome) -> None:
    print(f"{source}: {outcome.images} images {verb}, {outcome.skipped} skipped")
    if outcome.problem:
        print(f"WARNING: {source} is incomplete: {outcome.problem}", file=sys.stderr)
        print(f"Try again with: dvc repro -f -s crawl@{source} fetch@{source}", file=sys.stderr)


def dedupe(config: Config) -> None:
    """Drop duplicates and poor images, and split the rest by work."""
    from cldiff.dataset.select.works import select

    originals = [layout.ORIGINALS / source for source in config.sources]
    with locks.sole_writer(layout.WORKS) as out:
        print(select(config.dedupe, originals, out, layout.SPLITS, layout.scratch("dedupe")))


def augment(config: Config) -> None:
    """Cut the training tiles and the held-out truths."""
    from cldiff.dataset.tiles.augment import augment

    with locks.sole_writer(layout.TILES) as out:
        augment(config.augment, layout.WORKS, out)


def pairs(config: Config, scale: int) -> None:
    """Make the clean and degraded inputs at one scale."""
    from cldiff.dataset.pairs.stage import make_pairs

    with locks.sole_writer(layout.pairs(scale)) as out:
        make_pairs(config.pairs, scale, layout.TILES, out)


def train(config: Config, variant: str, scale: int) -> None:
    """Train a variant, or resume it. With PET_NPROC_PER_NODE set, this runs under torchrun."""
    if "PET_NPROC_PER_NODE" in os.environ and "RANK" not in os.environ:
        from torch.distributed.run import main as torchrun

        torchrun(["--standalone", "--local-addr=127.0.0.1", "-m", "cldiff.stages", "train", variant, str(scale)])
        return
    from cldiff.tracking.live import live_curves
    from cldiff.training.stage import train

    recipe, out = config.variants[variant], layout.MODELS / layout.scaled(variant, scale)
    leads = os.environ.get("RANK", "0") == "0"
    with (
        locks.sole_writer(out) if leads else nullcontext(),
        live_curves(config, variant, scale) if leads else nullcontext() as report,
    ):
        train(recipe, scale, layout.TILES, layout.pairs(scale), out, layout.scratch("checkpoints"), report)
        if leads:
            losses = [{key: row[key] for key in ("step", "phase", "loss")} for row in read_jsonl(out / "history.jsonl")]
            write_json(layout.PLOTS / f"{out.name}.training.json", losses)


def evaluate(config: Config, variant: str, scale: int) -> None:
    """Score a trained variant."""
    import torch

    from cldiff.model import weights

    name = layout.scaled(variant, scale)
    network = weights.load(layout.MODELS / name / layout.WEIGHTS, precision=torch.float32)
    _score(config, name, network, featured=variant == config.featured)


def baseline(config: Config, method: str, scale: int) -> None:
    """Score a built-in method or the shipped model."""
    import torch

    from cldiff.config import SHIPPED
    from cldiff.methods.baselines import built_in
    from cldiff.model import weights

    loaded = (
        weights.load(weights.shipped(scale), precision=torch.float32) if method == SHIPPED else built_in(method, scale)
    )
    _score(config, layout.scaled(method, scale), loaded)


def checkpoint(config: Config, checkpoint: str) -> None:
    """Score the weights of another network."""
    from cldiff.methods.baselines import from_checkpoint

    _score(config, checkpoint, from_checkpoint(config.checkpoints[checkpoint]))


def _score(config: Config, name: str, method: Method, featured: bool = False) -> None:
    from cldiff.evaluation.scoring.evaluate import evaluate

    with locks.sole_writer(layout.SCORES / name) as out:
        scores = evaluate(
            name, method, config.evaluate, layout.TILES, layout.pairs(method.scale), out, featured=featured
        )
        # DVC takes no metric or plot from inside an output folder.
        write_json(layout.METRICS / f"{name}.json", read_json(out / "metrics.json"))
        write_json(layout.PLOTS / f"{name}.json", read_json(out / "plot.json"))
    print(f"{name}: {scores.mean('psnr', 'test', 'faithful', 'clean'):.2f} dB on the test works")


def report(config: Config) -> None:
    """Compare all methods on one page."""
    from cldiff.config import SHIPPED
    from cldiff.evaluation.report import build
    from cldiff.model.weights import shipped

    methods: dict[str, Path | str] = {name: layout.MODELS / name for name in config.per_scale([*config.variants])}
    for method in config.baselines:
        for scale in config.scales:
            methods[layout.scaled(method, scale)] = shipped(scale) if method == SHIPPED else method
    with locks.sole_writer(layout.REPORT) as out:
        build(methods | config.checkpoints, layout.SCORES, layout.TILES, layout.PAIRS, out, synthetic=config.synthetic)


def publish(config: Config) -> None:
    """Put into MLflow whatever it lacks of the models and scores, and choose the champions."""
    from cldiff.tracking.publish import publish

    print(*publish(config), sep="\n")


STAGES: list[Callable[..., None]] = [
    *(check, crawl, fetch, dedupe, augment, pairs),
    *(train, evaluate, baseline, checkpoint, report, publish),
]


def _arguments() -> dict[str, object]:
    parser = argparse.ArgumentParser(prog="python -m cldiff.stages", description="Run one stage, outside DVC's record.")
    commands = parser.add_subparsers(required=True, metavar="STAGE")
    for stage in STAGES:
        command = commands.add_parser(stage.__name__, help=stage.__doc__, description=stage.__doc__)
        command.set_defaults(stage=stage)
        for name in list(inspect.signature(stage).parameters)[1:]:
            command.add_argument(name, type=int if name == "scale" else str)
    return vars(parser.parse_args())


def _run(stage: Callable[..., None], **arguments: object) -> None:
    from cldiff.config import load

    template.check_current()
    config = load()
    known: dict[str, Collection[object]] = {
        "source": config.sources,
        "scale": config.scales,
        "variant": config.variants,
        "method": config.baselines,
        "checkpoint": config.checkpoints,
    }
    for name, value in arguments.items():
        if value not in known[name]:
            raise CLDiffError(f"params.yaml has no {name} {value}; it has: {', '.join(map(str, known[name]))}")
    locks.refuse_during_flow()
    if "DVC_STAGE" in os.environ:
        locks.exit_with_dvc()
    stage(config, **arguments)


def main() -> None:
    logger = logging.getLogger("cldiff")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        _run(**_arguments())  # type: ignore[arg-type]
    except (CLDiffError, OSError) as error:
        sys.exit(f"cldiff: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"cldiff: {sys.executable} has no {error.name}; activate the environment: `. .venv/bin/activate`")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
