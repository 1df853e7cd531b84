"""What `cldiff evaluate` computes: the scores of folders of results, with no workspace."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cldiff.evaluation.scores import METRICS
from cldiff.evaluation.scoring import folders
from cldiff.evaluation.scoring.ground_truth import GroundTruth
from cldiff.evaluation.statistics import Interval, paired

if TYPE_CHECKING:
    from cldiff.evaluation.scoring.perceptual import Vgg

FORMAT = 1
MAX_LPIPS_PIXELS = 4_200_000
"""VGG's features take 500 bytes a pixel, for each of two images."""
Row = dict[str, Any]


def score_folders(
    results: Sequence[Path],
    ground_truths: Path,
    scale: int,
    load_vgg: "Callable[[], Vgg] | None" = None,
    progress: Callable[[Sequence[str]], Iterable[str]] = iter,
) -> list[list[Row]]:
    """For each folder of results, a row an image. Every file's name and size is checked before any is scored."""
    limit = MAX_LPIPS_PIXELS if load_vgg else folders.MAX_PIXELS
    files, sizes = folders.find_ground_truths(ground_truths, scale, limit)
    found = [folders.find_results(folder, sizes, scale) for folder in results]
    vgg, tables = load_vgg() if load_vgg else None, [list[Row]() for _ in results]
    for name in progress(list(files)):
        ground_truth = GroundTruth(folders.read(files[name], scale), vgg)
        for rows, paths in zip(tables, found, strict=True):
            values = ground_truth.measure(folders.read(paths[name], scale), scale)
            rows.append({"image": name, "result": str(paths[name])} | {m: values[m] for m in METRICS if m in values})
    return tables


def means(rows: Sequence[Row]) -> dict[str, float]:
    return {name: metric.average([row[name] for row in rows]) for name, metric in METRICS.items() if name in rows[0]}


def differences(first: Sequence[Row], second: Sequence[Row]) -> dict[str, Interval]:
    """The first less the second, for each measure that is averaged by its mean."""
    names = [name for name in means(first) if not METRICS[name].pattern]
    return {name: paired([a[name] - b[name] for a, b in zip(first, second, strict=True)]) for name in names}


def as_json(tables: Sequence[Sequence[Row]], scale: int) -> dict[str, Any]:
    first, *other = ({"mean": means(rows), "images": rows} for rows in tables)
    document = {"format": FORMAT, "scale": scale, **first}
    if other:
        document["against"] = other[0]
        document["difference"] = {
            name: {key: end if math.isfinite(end) else None for key, end in vars(interval).items()}
            | {"measurable": interval.measurable}
            for name, interval in differences(*tables).items()
        }
    return document


def as_text(tables: Sequence[Sequence[Row]], results: Sequence[Path]) -> Iterator[str]:
    """Names come last in a line, so that their width in a terminal does not matter."""
    shown = {name: METRICS[name] for name in means(tables[0])}

    def line(values: Mapping[str, Any], label: str) -> str:
        return "".join(f"{values[name]:{max(len(m.title), 7)}.{m.digits}f}  " for name, m in shown.items()) + label

    for folder, rows in zip(results, tables, strict=True):
        yield "".join(f"{metric.title:>7}  " for metric in shown.values()) + str(folder)
        yield from (line(row, row["image"]) for row in rows)
        yield line(means(rows), f"mean of {len(rows)} (weave and grid: median)")
        yield ""
    if len(tables) == 1:
        yield "Higher PSNR and SSIM are better; elsewhere lower is."
        return
    yield f"{results[0]} less {results[1]}, paired by image, with 95% intervals:"
    for name, interval in differences(*tables).items():
        metric = METRICS[name]
        finding = f"{results[interval.mean * metric.sign < 0]} is better" if interval.measurable else "not measurable"
        yield f"{metric.title:<17}{interval.describe(metric.digits + 1):<21}{finding}"
