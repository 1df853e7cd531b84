from cldiff import layout, locks
from cldiff.stages import begin


def dedupe() -> None:
    """Drop duplicates and poor images, and split the rest by work."""
    config = begin()
    from cldiff.dataset.select.works import select

    originals = [layout.ORIGINALS / source for source in config.sources]
    with locks.sole_writer(layout.WORKS) as out:
        print(select(config.dedupe, originals, out, layout.SPLITS, layout.scratch("dedupe")))
