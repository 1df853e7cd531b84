"""`python -m cldiff.stages`."""

import logging
import sys

from cldiff.errors import CLDiffError
from cldiff.exiting import exit_quickly


def _run() -> None:
    import typer

    from cldiff.stages import augment, check, collect, dedupe, pairs, publish, report, score, summary, train

    app = typer.Typer(
        help="Run one stage of dvc.yaml, outside DVC's record.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for stage in (
        *(check.check, collect.crawl, collect.fetch, dedupe.dedupe, augment.augment, pairs.pairs, train.train),
        *(score.evaluate, score.baseline, score.checkpoint, report.report, publish.publish, summary.summary),
    ):
        app.command()(stage)
    app(prog_name="python -m cldiff.stages")


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    exit_quickly()
    logger = logging.getLogger("cldiff")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        _run()
    except (CLDiffError, OSError) as error:
        sys.exit(f"cldiff: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"cldiff: {sys.executable} has no {error.name}; activate the environment: `. .venv/bin/activate`")


if __name__ == "__main__":
    main()
