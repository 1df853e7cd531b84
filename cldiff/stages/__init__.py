"""The commands of dvc.yaml: `python -m cldiff.stages STAGE [ARGUMENT...]`, run in a workspace.

Each hands its settings and paths to the function that does the work, and imports that only when it runs. So a host
without DVC, Prefect or MLflow can run all but `publish`.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from cldiff import layout, locks
from cldiff.errors import CLDiffError
from cldiff.workspace import inputs, template

if TYPE_CHECKING:
    from cldiff.config import Config


def begin(**arguments: object) -> Config:
    """The settings, once it is clear that a stage may run with these arguments."""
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
        # `dvc repro -s` leaves out `check`, and DVC must not record this run as the work of other code or weights.
        inputs.record(inputs.plan(config), sources=False)
    return config if layout.root() == Path.cwd() else config.with_weights_from(layout.root())
