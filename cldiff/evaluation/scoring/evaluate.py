"""The evaluate stage: one method at one scale, on every held-out image."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from cldiff.errors import CLDiffError
from cldiff.evaluation.scores import SPLITS, Mode, Scores
from cldiff.evaluation.scoring import pictures
from cldiff.evaluation.scoring.held_out import Case, read_cases, shown
from cldiff.evaluation.scoring.metrics import measure
from cldiff.evaluation.scoring.settings import EvaluateSettings
from cldiff.files import read_json
from cldiff.images.pixels import Pixels
from cldiff.methods.method import Method
from cldiff.model.device import best_device, device_name, exact_inference
from cldiff.model.kinds import Network
from cldiff.model.tensors import to_pixels, to_tensor


def textures_of(method: Method) -> dict[Mode, float]:
    """A pixel-space network can only sample, so its one result stands for both modes."""
    samples_only = isinstance(method, Network) and method.architecture.kind == "pixel"
    return {"faithful": method.default_texture if samples_only else 0.0, "default": method.default_texture}


def steps_of(method: Method) -> int | None:
    return method.sampling_steps if isinstance(method, Network) and method.default_texture > 0 else None


def with_steps(method: Method, steps: int | None) -> Method:
    """The same network, sharing its weights, with another number of sampling steps."""
    if isinstance(method, Network) and steps:
        method = copy.copy(method)
        method.sampling_steps = steps
    return method


def _results(
    name: str, method: Method, cases: Sequence[Case], texture: float, settings: EvaluateSettings
) -> Iterator[tuple[Case, Pixels]]:
    by_size = defaultdict(list)
    for case in cases:
        by_size[case.low.shape].append(case)
    for alike in by_size.values():
        for start in range(0, len(alike), settings.batch):
            batch = alike[start : start + settings.batch]
            result = method.enlarge(to_tensor([case.low for case in batch]), texture=texture, seed=settings.seed)
            if not result.isfinite().all():
                raise CLDiffError(f"{name} gave values that are not finite, so it cannot be scored.")
            yield from zip(batch, to_pixels(result), strict=True)


def evaluate(
    name: str,
    method: Method,
    settings: EvaluateSettings,
    tiles: Path,
    pairs: Path,
    out: Path,
    *,
    featured: bool = False,
) -> Scores:
    """Write the scores and pictures to `out`. The featured method is also scored at the other step counts."""
    scale, textures, own_steps = method.scale, textures_of(method), steps_of(method)
    held_out = {split: read_cases(tiles, pairs, scale, split, settings.inputs) for split in SPLITS}
    cases = [case for split in SPLITS for case in held_out[split]]
    passes = [(texture, own_steps, cases) for texture in dict.fromkeys(textures.values())]
    if featured and own_steps:
        clean = [case for case in cases if case.kind == "clean"]
        passes += [(textures["default"], steps, clean) for steps in sorted({*settings.sampling_steps} - {own_steps})]
    lpips = None
    if settings.lpips:
        from cldiff.evaluation.scoring.perceptual import Lpips

        lpips = Lpips(settings.vgg_weights)

    examples = shown(held_out["test"])
    kept: dict[float, dict[Case, Pixels]] = defaultdict(dict)
    rows = []
    with exact_inference():
        for texture, steps, chosen in passes:
            for case, result in _results(name, with_steps(method, steps), chosen, texture, settings):
                values = measure(result, case.truth, case.clean, scale)
                if lpips:
                    values["lpips"] = lpips(result, case.truth)
                key = {"split": case.split, "input": case.kind, "image": case.image, "texture": texture, "steps": steps}
                rows.append(key | {metric: round(value, 6) for metric, value in values.items()})
                if case in examples and steps == own_steps:
                    kept[texture][case] = result

    out.mkdir(parents=True, exist_ok=True)
    columns = {
        "input": {case: pictures.blocky(case.low, scale) for case in examples},
        **{f"texture {texture:g}": results for texture, results in kept.items()},
        "truth": {case: case.truth for case in examples},
    }
    crops = {case: pictures.busiest(case.truth) for case in examples}
    sheet = {title: [images[case][crops[case]] for case in examples] for title, images in columns.items()}
    pictures.write_sheet(out / "comparison.png", sheet)
    if featured:
        Image.fromarray(kept[textures["default"]][examples[0]]).save(out / "whole.png")
    version = read_json(tiles / "tiles.json")["version"]
    scores = Scores(name, scale, device_name(best_device()), version, list(settings.inputs), textures, own_steps, rows)
    scores.write(out)
    return scores
