"""Follows docs/extending.md in a copy of the package."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from cldiff.files import read_jsonl

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
EXAMPLE = r"```python\n# (\S+)\n(.*?)```\s+Import it in `(\S+)`, and add `(.*?)` to `(\w+)`"
PAIRS_AND_TRAINING = """
from pathlib import Path
from cldiff.dataset.pairs.stage import PairSettings, make_pairs
from cldiff.training.__main__ import main
make_pairs(PairSettings(degraded=1, seed=0), 4, Path("data/tiles"), Path("data/pairs/x4"))
main("idea", 4, 60)
"""


def test_the_guides_attention_loss_and_degradation_are_trained_with(workspace):
    shutil.copytree(ROOT / "cldiff", workspace / "cldiff", ignore=shutil.ignore_patterns("weights", "__pycache__"))
    examples = re.findall(EXAMPLE, GUIDE, re.S)
    assert len(examples) == 3
    for file, code, home, line, table in examples:
        (workspace / file).write_text(code, encoding="utf-8")
        imported = f"from {file.removesuffix('.py').replace('/', '.')} import *"
        source = (workspace / home).read_text(encoding="utf-8")
        source = re.sub(rf"^{table}: .*{{$", rf"{imported}\n\g<0>\n{line}", source, flags=re.M)
        (workspace / home).write_text(source, encoding="utf-8")
    params = yaml.safe_load((workspace / "params.yaml").read_text())
    params |= yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE, re.S)[1])
    (workspace / "params.yaml").write_text(yaml.dump(params))
    inputs = (workspace / "data/pairs/x4/low.npy").read_bytes()

    subprocess.run([sys.executable, "-c", PAIRS_AND_TRAINING], cwd=workspace, check=True)

    model = workspace / "data/models/idea-x4"
    assert b"attention.gate.weight" in (model / "weights.safetensors").read_bytes()
    assert read_jsonl(model / "history.jsonl")[0]["loss"] > -1  # the default is a logarithm, far below zero
    assert (workspace / "data/pairs/x4/low.npy").read_bytes() != inputs


def test_the_guides_batch_runs():
    names = {}
    exec(re.search(r"```python\n(import torch.*?)```", GUIDE, re.S)[1], names)
    assert names["low"].grad.isfinite().all()
