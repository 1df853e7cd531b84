from pathlib import Path

from cldiff import layout, locks
from cldiff.stages import begin


def report() -> None:
    """Compare all methods on one page."""
    config = begin()
    from cldiff.evaluation.report import build

    methods: dict[str, Path | str] = {name: layout.MODELS / name for name in config.per_scale([*config.variants])}
    methods |= {layout.scaled(method, scale): method for method in config.baselines for scale in config.scales}
    with locks.sole_writer(layout.REPORT) as out:
        build(methods | config.checkpoints, layout.SCORES, layout.TILES, layout.PAIRS, out, synthetic=config.synthetic)
