from cldiff import layout, locks
from cldiff.stages import begin


def augment() -> None:
    """Cut the training tiles and the held-out ground truth."""
    config = begin()
    from cldiff.dataset.tiles.augment import augment

    with locks.sole_writer(layout.TILES) as out:
        augment(config.augment, layout.WORKS, out)
