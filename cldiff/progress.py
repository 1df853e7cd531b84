"""Training's progress with the time left: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from rich import progress
from rich.console import Console

LINE_SECONDS = 20


@dataclass(frozen=True)
class Progress:
    step: int
    total: int
    phase: str
    metrics: dict[str, float]


Report = Callable[[Progress], None]


@contextmanager
def display() -> Iterator[Report]:
    console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False)
    columns = *progress.Progress.get_default_columns(), progress.TextColumn("{task.fields[scores]}")
    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=None, scores="")
        first: tuple[float, int] | None = None
        printed = time.monotonic()

        def show(now: Progress) -> None:
            nonlocal first, printed
            first = first or (time.monotonic(), now.step)
            bar.update(
                task, description=now.phase, total=now.total, completed=now.step, scores=f"{now.metrics['loss']:.4f}"
            )
            validated = any(name.startswith("val_") for name in now.metrics)
            if validated or (not console.is_terminal and time.monotonic() - printed > LINE_SECONDS):
                printed = time.monotonic()
                timed, rest = now.step - first[1], now.total - now.step
                left = f", {timedelta(seconds=round((printed - first[0]) / timed * rest))} left" if timed else ""
                scores = ", ".join(f"{name} {value:.4f}" for name, value in now.metrics.items())
                console.print(f"{now.phase} {now.step}/{now.total}{left}: {scores}")

        yield show
