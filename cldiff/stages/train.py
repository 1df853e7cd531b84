import os
from contextlib import nullcontext

from cldiff import layout
from cldiff.stages import begin


def train(variant: str, scale: int) -> None:
    """Train a variant, or resume it. With PET_NPROC_PER_NODE set, this runs under torchrun."""
    config = begin(variant=variant, scale=scale)
    if "PET_NPROC_PER_NODE" in os.environ and "RANK" not in os.environ:
        from torch.distributed.run import main as torchrun

        torchrun(["--standalone", "--local-addr=127.0.0.1", "-m", "cldiff.stages", "train", variant, str(scale)])
        return
    from cldiff.tracking.live import live_curves
    from cldiff.training.stage import plot_losses, train

    recipe, out = config.variants[variant], layout.MODELS / layout.scaled(variant, scale)
    leads = os.environ.get("RANK", "0") == "0"
    with live_curves(config, variant, scale) if leads else nullcontext() as report:
        train(recipe, scale, layout.TILES, layout.pairs(scale), out, layout.scratch("checkpoints"), report)
    if leads:
        plot_losses(out)
