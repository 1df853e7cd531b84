import resource

import pytest
import torch

from cldiff import CLDiffError
from cldiff.training import losses
from cldiff.training.checkpoint import Checkpoint
from tests.training.conftest import prepare
from tests.training.running import ONLY_PREDICT, run, stop_at


def checkpoint(workspace):
    (path,) = (path for path in (workspace / "checkpoints").iterdir() if path.suffix != ".lock")
    return Checkpoint.load(path)


def test_resuming_anywhere_ends_with_the_weights_of_an_unbroken_run(workspace):
    unbroken = run(workspace, name="unbroken")
    for step in (3, 4, 6, 10, 12):
        with pytest.raises(KeyboardInterrupt):
            run(workspace, stop_at(step))
        assert checkpoint(workspace).step == step // 2 * 2
    steps = []
    resumed = run(workspace, steps.append)
    assert not steps
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)


@pytest.mark.parametrize(("change", "first_step"), [("nothing", 3), ("settings", 1), ("data", 1)])
def test_only_a_checkpoint_of_the_same_data_and_settings_is_resumed(workspace, change, first_step):
    with pytest.raises(KeyboardInterrupt):
        run(workspace, stop_at(2), **ONLY_PREDICT)
    if change == "data":
        prepare(workspace, seed=1)
    steps = []
    run(workspace, steps.append, degraded=0.4 if change == "settings" else 0.5, **ONLY_PREDICT)
    assert steps[0].step == first_step


def test_a_full_disk_keeps_the_previous_checkpoint(workspace):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_disk(progress):
        if progress.step == 3:
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))

    with pytest.raises(CLDiffError, match="previous checkpoint is kept"):
        try:
            run(workspace, fill_disk)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert checkpoint(workspace).step == 2


def test_a_loss_that_is_not_finite_stops_and_keeps_the_last_good_checkpoint(workspace, monkeypatch):
    def spoil(progress):
        if progress.step == 3:
            monkeypatch.setattr(losses, "CHROMA_WEIGHT", torch.nan)

    with pytest.raises(CLDiffError, match=r"finite at step 4.*train.predict.rate.*last good checkpoint"):
        run(workspace, spoil)
    kept = checkpoint(workspace)
    assert kept.step == 2
    assert all(value.isfinite().all() for value in kept.tensors.values())
    assert not (workspace / "data/models").exists()


def test_two_processes_never_train_one_model(workspace):
    def start_another(progress):
        with pytest.raises(CLDiffError, match="another process"):
            run(workspace)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(workspace, start_another)


def test_superseded_checkpoints_do_not_pile_up(workspace):
    for seed in range(4):
        with pytest.raises(KeyboardInterrupt):
            run(workspace, stop_at(2), seed=seed)
    assert len(list((workspace / "checkpoints").glob("*.safetensors"))) == 2
    steps = []
    run(workspace, steps.append, seed=2)
    assert steps[0].step == 3


def test_training_goes_on_without_validation_works(workspace):
    (workspace / "data/tiles/val/one.png").unlink()
    steps = []
    run(workspace, steps.append, **ONLY_PREDICT)
    assert [list(progress.metrics) for progress in steps] == [["loss"]] * 4
