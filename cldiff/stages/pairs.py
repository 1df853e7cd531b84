from cldiff import layout, locks
from cldiff.stages import begin


def pairs(scale: int) -> None:
    """Make the clean and degraded inputs at one scale."""
    config = begin(scale=scale)
    from cldiff.dataset.pairs.stage import make_pairs

    with locks.sole_writer(layout.pairs(scale)) as out:
        make_pairs(config.pairs, scale, layout.TILES, out)
