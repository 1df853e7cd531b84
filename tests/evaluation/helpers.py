import numpy as np
import torch
from PIL import Image, ImageDraw

from cldiff.dataset.pairs.degrade import INPUTS, benchmark_input, reduce
from cldiff.dataset.tiles.store import read_png
from cldiff.evaluation.scoring import metrics
from cldiff.evaluation.scoring.settings import EvaluateSettings
from cldiff.files import write_json
from cldiff.model.kinds import Architecture, build
from cldiff.model.tensors import to_pixels, to_tensor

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


def write_data(folder, truths, scales=(2, 4)):
    """The tiles and pairs folders for `truths`, a mapping from (split, name) to pixels."""
    write_json(folder / "tiles/tiles.json", {"format": 1, "version": "v1", "images": []})
    files = {"tiles/examples.png": strokes(99)}
    for (split, name), truth in truths.items():
        files[f"tiles/{split}/{name}.png"] = truth
        for scale in scales:
            files |= {f"pairs/x{scale}/{split}/{k}/{name}.png": benchmark_input(truth, scale, k) for k in INPUTS}
    for name, pixels in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    return folder


def network(scale=4, seed=0, **changes):
    described = {
        "kind": "refine",
        "widths": (16,),
        "blocks": (1,),
        "refiner_widths": (16,),
        "refiner_blocks": (1,),
        "attention": "energy",
        "sampling_steps": 2,
        "texture": 0.5,
    }
    torch.manual_seed(seed)
    return build(Architecture(**described | changes), scale).eval()


def enlarged(method, low):
    return to_pixels(method.enlarge(to_tensor([low]), texture=0, seed=0))[0]


def psnr(method, truth):
    result = enlarged(method, reduce(truth, method.scale))
    return metrics.psnr(metrics.luma(result, method.scale), metrics.luma(truth, method.scale))


def set5(reference, scale):
    """Each truth, cropped to a multiple of the scale, with its published reduction."""
    folder = reference / "benchmarks/Set5"
    for name in ("baby", "bird", "butterfly", "head", "woman"):
        low = read_png(folder / f"LR_X{scale}/{name}x{scale}.png")
        yield read_png(folder / f"HR/{name}.png")[: low.shape[0] * scale, : low.shape[1] * scale], low


def set5_scores(method, reference):
    rows = [
        metrics.measure(enlarged(method, low), truth, low, method.scale) for truth, low in set5(reference, method.scale)
    ]
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}
