import sys

from cldiff import layout
from cldiff.collect.records import incomplete
from cldiff.stages import begin


def summary() -> None:
    """Say what the report found, and which sources are incomplete."""
    config = begin()
    if (answer := layout.REPORT / "answer.txt").exists():
        print(answer.read_text(encoding="utf-8").strip(), flush=True)
    for name, problem in incomplete(layout.ORIGINALS / name for name in config.sources).items():
        print(f"WARNING: {name} is incomplete, and the next run tries it again: {problem}", file=sys.stderr)
