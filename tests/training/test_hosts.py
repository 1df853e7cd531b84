import json
import subprocess
import sys

import pytest
import torch
import yaml
from safetensors.torch import load_file

from cldiff.settings import merged
from cldiff.training.__main__ import main
from cldiff.training.loop import OutOfTime
from tests.model.tiny import tiny
from tests.training.conftest import RECIPE
from tests.training.running import ONLY_PREDICT, run

ABSENT = ["prefect", "dvc", "mlflow", "pydantic", "pyvips", "imagehash", "ruamel", "spandrel", "joblib", "scipy"]
BARE_HOST = f"""
import runpy, sys
sys.modules.update(dict.fromkeys({ABSENT}))
runpy.run_module("cldiff.training", run_name="__main__")
"""


def test_two_processes_without_the_pipelines_tools_give_the_update_of_one(workspace, monkeypatch):
    monkeypatch.setenv("CLDIFF_DEVICE", "cpu")
    (workspace / "bare.py").write_text(BARE_HOST)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, "--nproc-per-node=2", "bare.py", "tiny", "4"], cwd=workspace, check=True)
    shared, alone = load_file(workspace / "data/models/tiny-x4/weights.safetensors"), run(workspace, name="alone")

    def flat(weights):
        return torch.cat([weights[name].flatten() for name in alone]).float()

    update = flat(alone) - flat(tiny().state_dict())
    # In bfloat16, each process rounds its own share of the gradient.
    tolerance = 0.2 if torch.cpu._is_avx512_bf16_supported() else 0.01
    assert (flat(shared) - flat(alone)).norm() < tolerance * update.norm()


def test_one_command_trains_every_model_in_short_runs_that_resume(workspace, monkeypatch):
    params = {"train": merged(RECIPE, ONLY_PREDICT), "variants": {"a": None, "b": {"seed": 1}}, "scales": [4]}
    (workspace / "params.yaml").write_text(yaml.dump(params))
    monkeypatch.chdir(workspace)
    for _ in range(6):  # with no time at all, a run takes one step
        with pytest.raises(OutOfTime):
            main(None, None, 0)
    main(None, None, 0)
    for name, seed in (("a", 0), ("b", 1)):
        resumed, unbroken = (
            load_file(f"data/models/{name}-x4/weights.safetensors"),
            run(workspace, seed=seed, **ONLY_PREDICT),
        )
        assert all(torch.equal(value, resumed[key]) for key, value in unbroken.items())
        plot = json.loads((workspace / f"data/plots/{name}-x4.training.json").read_text())  # `dvc commit` needs it
        assert [row["step"] for row in plot] == [1, 2, 3, 4]
