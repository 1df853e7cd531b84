import numpy as np
import pytest
import yaml
from PIL import Image

from cldiff.dataset.pairs.stage import PairSettings, make_pairs
from cldiff.dataset.tiles import store
from cldiff.files import write_json
from tests.model.tiny import TINY

PHASE = {"steps": 4, "batch": 4, "patch": 16, "rate": 0.003}
RECIPE = {
    "seed": 0,
    "start_from": None,
    "network": {key: list(value) if isinstance(value, tuple) else value for key, value in TINY.items()},
    "predict": PHASE | {"candidates": 2},
    "diffuse": dict(PHASE),
    "polish": PHASE | {"perceptual": 0, "fidelity": 1},
    "optimizer": "muon",
    "anneal": True,
    "degraded": 0.5,
    "harsh": 0.1,
    "validations": 2,
    "compile": False,
}


def prepare(workspace, seed=0):
    """Tiles of sharp-edged blobs, which a network soon enlarges better than bicubic does."""
    random, tiles = np.random.default_rng(seed), workspace / "data/tiles"
    smooth = [Image.fromarray(random.random((12, 12), np.float32)).resize((128, 128)) for _ in range(17)]
    blobs = np.where(np.array(smooth)[..., None] > 0.5, (200, 190, 170), (40, 40, 50)).astype(np.uint8)
    store.write_png(tiles / "val/one.png", blobs[0, :64, :64])
    np.save(tiles / "train.npy", blobs[1:])
    write_json(tiles / "tiles.json", {"format": 1, "version": str(seed)})
    make_pairs(PairSettings(degraded=1, seed=0), 4, tiles, workspace / "data/pairs/x4")
    (workspace / "params.yaml").write_text(yaml.dump({"train": RECIPE, "variants": {"tiny": {}}}))


@pytest.fixture
def workspace(tmp_path):
    prepare(tmp_path)
    return tmp_path
