from pathlib import Path

import numpy as np
import torch
import yaml
from PIL import Image, ImageDraw
from safetensors.torch import save_file

from cldiff.dataset.pairs.degrade import INPUTS, benchmark_input, reduce
from cldiff.dataset.tiles.store import read_png
from cldiff.evaluation.scoring.ground_truth import GroundTruth
from cldiff.evaluation.scoring.settings import EvaluateSettings
from cldiff.files import write_json
from cldiff.model.kinds import build
from cldiff.model.tensors import to_pixels, to_tensor
from cldiff.settings import from_plain, merged
from cldiff.training.recipe import Recipe

SETTINGS = EvaluateSettings(
    degraded_inputs=("jpeg", "scan"), lpips=False, vgg_weights=None, sampling_steps=(), batch=4, seed=0
)


def strokes(seed, height=48, width=48):
    """Dark lines on grainy paper."""
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (4 * width, 4 * height), (225, 210, 180))
    for _ in range(8):
        ends = random.random(4) * 4 * np.array([width, height] * 2)
        ImageDraw.Draw(image).line(ends.tolist(), fill=tuple(random.integers(20, 120, 3).tolist()), width=9)
    return (reduce(np.asarray(image), 4) + random.normal(0, 1, (height, width, 1))).clip(0, 255).astype(np.uint8)


def with_seal(pixels):
    """A red frame and bar, as thin as a seal's strokes."""
    image = Image.fromarray(pixels)
    pen = ImageDraw.Draw(image)
    pen.rectangle((8, 8, 39, 39), outline=(200, 45, 40), width=3)
    pen.line((8, 24, 39, 24), fill=(200, 45, 40), width=3)
    return np.asarray(image)


def with_mesh(pixels, strength):
    """Threads of random brightness along the rows and the columns."""
    random = np.random.default_rng(0)
    threads = random.normal(size=(len(pixels), 1)) + random.normal(size=pixels.shape[1])
    return (pixels + strength * threads[..., None]).round().clip(0, 255).astype(np.uint8)


def write_vgg(path):
    """Random weights, in half precision."""
    import torchvision

    torch.manual_seed(0)
    features = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"]).half()
    for layer in features:
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    save_file({f"features.{name}": tensor for name, tensor in features.state_dict().items()}, path)
    return path


def write_data(folder, truths, scales=(2, 4), seen=()):
    """The tiles and pairs folders for `truths`, a mapping from (split, name) to pixels."""
    images = [{"name": name, "seen_by_shipped": True} for name in seen]
    write_json(folder / "tiles/tiles.json", {"format": 1, "version": "v1", "images": images})
    files = {"tiles/examples.png": strokes(99)}
    for (split, name), truth in truths.items():
        files[f"tiles/{split}/{name}.png"] = truth
        for scale in scales:
            files |= {f"pairs/x{scale}/{split}/{k}/{name}.png": benchmark_input(truth, scale, k) for k in INPUTS}
    for name, pixels in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    return folder


def recipe(**changes):
    """The default recipe, with a tiny network."""
    train = yaml.safe_load((Path(__file__).parents[2] / "params.yaml").read_bytes())["train"]
    tiny = {"widths": [16], "blocks": [1], "refiner_widths": [16], "refiner_blocks": [1]}
    return from_plain(Recipe, merged(merged(train, {"network": tiny | {"sampling_steps": 2, "texture": 0.5}}), changes))


def network(scale=4, seed=0, **changes):
    torch.manual_seed(seed)
    return build(recipe(network=changes).network, scale).eval()


def enlarged(method, low):
    return to_pixels(method.enlarge(to_tensor([low]), texture=0, seed=0))[0]


def psnr(method, truth):
    result = enlarged(method, reduce(truth, method.scale))
    return GroundTruth(truth).measure(result, method.scale, ())["psnr"]


def set5(reference, scale):
    """Each truth, cropped to a multiple of the scale, with its published reduction."""
    folder = reference / "benchmarks/Set5"
    for name in ("baby", "bird", "butterfly", "head", "woman"):
        low = read_png(folder / f"LR_X{scale}/{name}x{scale}.png")
        yield read_png(folder / f"HR/{name}.png")[: low.shape[0] * scale, : low.shape[1] * scale], low


def set5_scores(method, reference):
    rows = [
        GroundTruth(truth).measure(enlarged(method, low), method.scale, ["ssim"])
        for truth, low in set5(reference, method.scale)
    ]
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}
