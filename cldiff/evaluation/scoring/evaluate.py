"""The scoring stages: one method at one scale, on every held-out image."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from cldiff.dataset.pairs.degrade import benchmark_input, reduce
from cldiff.dataset.tiles.store import read_index, write_png
from cldiff.errors import CLDiffError
from cldiff.evaluation.scores import SPLITS, Mode, Scores
from cldiff.evaluation.scoring import chart, folders, metrics, pictures
from cldiff.evaluation.scoring.check import scale_in
from cldiff.evaluation.scoring.ground_truth import GroundTruth
from cldiff.evaluation.scoring.held_out import Case, read_cases, shown
from cldiff.evaluation.scoring.settings import EvaluateSettings
from cldiff.images.pixels import Pixels
from cldiff.methods.method import Method
from cldiff.model.device import device_name, exact_inference
from cldiff.model.network import Network
from cldiff.model.tensors import to_pixels, to_tensor

Examples = dict[float, dict[Case, Pixels]]
"""The results that are shown, by texture."""


class Result(NamedTuple):
    case: Case
    texture: float
    steps: int | None
    pixels: Pixels
    seal_error: float | None = None


def textures_of(method: Method) -> dict[Mode, float]:
    """A method that can only sample has one result, which stands for both modes."""
    return {"faithful": method.default_texture if method.samples_only else 0.0, "default": method.default_texture}


def steps_of(method: Method) -> int | None:
    return method.sampling_steps if isinstance(method, Network) and method.default_texture > 0 else None


def with_steps(method: Method, steps: int | None) -> Method:
    """The same network, sharing its weights, with another number of sampling steps."""
    if isinstance(method, Network) and steps:
        method = copy.copy(method)
        method.sampling_steps = steps
    return method


def enlarge(method: Method, lows: Sequence[Pixels], texture: float, seed: int = 0) -> list[Pixels]:
    with exact_inference():
        result = method.enlarge(to_tensor(lows), texture=texture, seed=seed)
    if not result.isfinite().all():
        raise CLDiffError("The method gave values that are not finite, so it cannot be scored.")
    return to_pixels(result)


def seal_error(method: Method, square: Pixels, texture: float, seed: int = 0) -> float:
    (result,) = enlarge(method, [benchmark_input(square, method.scale, "jpeg")], texture, seed)
    return metrics.seal_error(result, square)


def chart_ruined(method: Method, seed: int = 0) -> float:
    """At the worse of the method's textures."""
    drawn = chart.chart(method.scale)
    results = (enlarge(method, [reduce(drawn, method.scale)], t, seed)[0] for t in {*textures_of(method).values()})
    return max(chart.ruined(result, drawn, method.scale) for result in results)


def _batches(cases: Sequence[Case], size: int) -> Iterator[list[Case]]:
    for _, group in groupby(sorted(cases, key=lambda case: case.low.shape), lambda case: case.low.shape):
        alike = list(group)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def _results(
    method: Method, cases: Sequence[Case], settings: EvaluateSettings, step_counts: Iterable[int]
) -> Iterator[Result]:
    """All the results of one image come together."""
    own_steps, made = steps_of(method), defaultdict[Case, list[Result]](list)
    textures = dict.fromkeys(textures_of(method).values())
    for batch in _batches(cases, settings.batch):
        for texture in textures:
            results = enlarge(method, [case.low for case in batch], texture, settings.seed)
            for case, pixels in zip(batch, results, strict=True):
                # Thousands of steps on a seal's square could take longer than all the rest.
                seal = None if method.samples_only else case.seal
                error = None if seal is None else seal_error(method, seal, texture, settings.seed)
                made[case].append(Result(case, texture, own_steps, pixels, error))
        if own_steps and (clean := [case for case in batch if case.kind == "clean"]):
            for steps in sorted({*step_counts} - {own_steps}):
                texture = method.default_texture
                results = enlarge(with_steps(method, steps), [case.low for case in clean], texture, settings.seed)
                for case, pixels in zip(clean, results, strict=True):
                    made[case].append(Result(case, texture, steps, pixels))
        for case in batch:
            yield from made.pop(case)


def _measure(
    results: Iterable[Result], scale: int, settings: EvaluateSettings, examples: Sequence[Case]
) -> tuple[list[dict[str, Any]], Examples]:
    vgg, rows, kept = settings.vgg(), [], Examples()
    for _, alike in groupby(results, lambda result: (result.case.split, result.case.image)):
        ground_truth = None
        for case, texture, steps, pixels, seal in alike:
            ground_truth = ground_truth or GroundTruth(case.ground_truth, vgg)
            values = ground_truth.measure(pixels, scale) | ({} if seal is None else {"seal_error": seal})
            row = {"split": case.split, "input": case.kind, "image": case.image, "texture": texture, "steps": steps}
            row |= {metric: round(value, 6) for metric, value in values.items()}
            rows.append(row | ({"seen_by_shipped": True} if case.seen_by_shipped else {}))
            if case in examples:
                kept.setdefault(texture, {}).setdefault(case, pixels)  # The method's own step count comes first.
    return rows, kept


def _score(
    name: str, method: Method, settings: EvaluateSettings, tiles: Path, cases: Sequence[Case], steps: Sequence[int] = ()
) -> tuple[Scores, Examples]:
    if isinstance(method, Network):
        try:
            replace(method.architecture, sampling_steps=max(steps, default=1))
        except ValueError as error:  # Sampling would take fewer steps than the row says.
            raise CLDiffError(f"evaluate.{error}") from error
    rows, examples = _measure(_results(method, cases, settings, steps), method.scale, settings, shown(cases))
    about = name, method.scale, device_name(method.device), _version(tiles), list(settings.inputs)
    return Scores(*about, textures_of(method), steps_of(method), rows, chart_ruined(method, settings.seed)), examples


def _version(tiles: Path) -> str:
    return read_index(tiles / "tiles.json")["version"]


def _cases(tiles: Path, pairs: Path, scale: int, splits: Sequence[str], settings: EvaluateSettings) -> list[Case]:
    return [case for split in splits for case in read_cases(tiles, pairs, scale, split, settings.inputs)]


def score(
    name: str, method: Method, settings: EvaluateSettings, tiles: Path, pairs: Path, splits: Sequence[str] = SPLITS
) -> Scores:
    """As `evaluate`, but nothing is written."""
    return _score(name, method, settings, tiles, _cases(tiles, pairs, method.scale, splits, settings))[0]


def evaluate(
    name: str,
    method: Method,
    settings: EvaluateSettings,
    tiles: Path,
    pairs: Path,
    out: Path,
    *,
    featured: bool = False,
    unseen_only: bool = False,
) -> Scores:
    """Write the scores and pictures to `out`. The featured method is also scored at the other step counts."""
    cases = _cases(tiles, pairs, method.scale, SPLITS, settings)
    scores, examples = _score(name, method, settings, tiles, cases, settings.sampling_steps if featured else ())
    if featured:
        write_png(out / "whole.png", examples[method.default_texture][shown(cases)[0]])
    return _write(replace(scores, unseen_only=unseen_only), shown(cases), examples, out)


def evaluate_folder(
    name: str,
    folder: Path,
    settings: EvaluateSettings,
    tiles: Path,
    pairs: Path,
    out: Path,
    *,
    unseen_only: bool = False,
) -> Scores:
    """As `evaluate`, for results that were made elsewhere from the inputs in `pairs`."""
    scale = scale_in(name)
    every = _cases(tiles, pairs, scale, SPLITS, settings)
    files = folders.find_held_out(folder, every, scale)
    cases = [case for case in every if case in files]
    results = (Result(case, 0.0, None, folders.read(files[case], scale)) for case in cases)
    rows, examples = _measure(results, scale, settings, shown(cases))
    inputs = [kind for kind in settings.inputs if any(case.kind == kind for case in cases if case.split == "test")]
    scores = Scores(name, scale, "", _version(tiles), inputs, {"faithful": 0.0, "default": 0.0}, None, rows)
    return _write(replace(scores, unseen_only=unseen_only), shown(cases), examples, out)


def _write(scores: Scores, cases: Sequence[Case], examples: Examples, out: Path) -> Scores:
    columns = {
        "input": {case: pictures.blocky(case.low, scores.scale) for case in cases},
        **{f"texture {texture:g}": results for texture, results in examples.items()},
        "ground truth": {case: case.ground_truth for case in cases},
    }
    crops = {case: pictures.busiest(case.ground_truth) for case in cases}
    out.mkdir(parents=True, exist_ok=True)
    sheet = {title: [images[case][crops[case]] for case in cases] for title, images in columns.items()}
    pictures.write_sheet(out / "comparison.png", sheet)
    scores.write(out)
    return scores
