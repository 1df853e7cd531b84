"""The report's charts, as SVG."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import cycle

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from cldiff.evaluation.report.contents import contrasts
from cldiff.evaluation.report.entries import MethodEntry, Pair
from cldiff.evaluation.report.timing import Times, own_time
from cldiff.evaluation.scores import METRICS, Mode

COLOURS = ("#c2410c", "#1d6fa5", "#15803d", "#7e22ce", "#a16207", "#0f766e", "#be185d", "#57534e")
MARKERS = "osD^v"
STYLE = {
    "svg.fonttype": "none",  # The browser sets the text, so names in any script appear.
    "svg.hashsalt": "cldiff",
    "text.parse_math": False,
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": "#e7e5e4",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def _svg[**Arguments](draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    """Draw in the report's style, and give the figure as a data URI."""

    @wraps(draw)
    def uri(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        file = io.BytesIO()
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing")
            draw(*args, **kwargs).savefig(file, format="svg", metadata={"Date": None, "Creator": None})
        return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()

    return uri


def _axis_title(metric: str) -> str:
    return f"{METRICS[metric].title}, {'higher' if METRICS[metric].sign > 0 else 'lower'} is better"


def _or_gap(value: float | None) -> float:
    return math.nan if value is None else value


@_svg
def scores(entries: Sequence[MethodEntry], inputs: Sequence[str], perceptual: str) -> Figure:
    """Dots, because bars from zero would hide the differences and bars from elsewhere would overstate them."""
    rows = [(entry, mode) for entry in entries for mode in entry.modes]
    figure = Figure((12, 1 + 0.25 * len(rows)))
    panels = figure.subplots(1, 3, sharey=True)
    for panel, metric in zip(panels, ("psnr", "ssim", perceptual), strict=True):
        for kind, colour, marker in zip(inputs, COLOURS, MARKERS, strict=False):
            values = [_or_gap(entry.mean(metric, mode, kind)) for entry, mode in rows]
            panel.plot(values, range(len(rows)), marker, color=colour, markersize=5, label=f"{kind} input")
        panel.set_xlabel(_axis_title(metric))
        panel.locator_params(axis="x", nbins=6)
    panels[0].set_yticks(range(len(rows)), [entry.label(mode) for entry, mode in rows])
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=len(inputs))
    return figure


@_svg
def ablation(pairs: Sequence[Pair], perceptual: str) -> Figure:
    figure = Figure((12, 0.9 + 0.28 * len(pairs)))
    panels = figure.subplots(1, len(contrasts(perceptual)), sharey=True)
    for panel, (metric, mode) in zip(panels, contrasts(perceptual), strict=True):
        panel.axvline(0, color="black", linewidth=0.8)
        for row, pair in enumerate(pairs):
            if interval := pair.difference(metric, mode, "clean"):
                colour = COLOURS[0] if interval.measurable else COLOURS[-1]
                panel.plot([interval.low, interval.high], [row, row], color=colour)
                panel.plot(interval.mean, row, "o", color=colour, markerfacecolor=None if interval.measurable else "w")
        panel.set_xlabel("Δ " + _axis_title(metric).replace(", ", "\n"))
        panel.locator_params(axis="x", nbins=3)
    labels = [f"×{pair.first.scale}  {pair.first.title} − {pair.second.title}" for pair in pairs]
    panels[0].set_yticks(range(len(pairs)), labels)
    panels[0].set_ylim(len(pairs) - 0.5, -0.5)
    return figure


@_svg
def against_time(entries: Sequence[MethodEntry], times: Times, perceptual: str, device: str) -> Figure:
    figure = Figure((12, max(3.4, 0.22 * len(entries))))
    panels = figure.subplots(1, 2, sharex=True)
    measures: tuple[tuple[str, Mode], ...] = (("psnr", "faithful"), (perceptual, "default"))
    for panel, (metric, mode) in zip(panels, measures, strict=True):
        for entry, colour, marker in zip(entries, cycle(COLOURS), cycle(MARKERS)):
            seconds = _or_gap(own_time(times, entry, entry.scores.textures[mode]))
            panel.plot(seconds, _or_gap(entry.mean(metric, mode, "clean")), marker, color=colour)
        panel.set(xscale="log", xlabel=f"Seconds an image on {device}", ylabel=_axis_title(metric))
        panel.set_title("Most faithful texture" if mode == "faithful" else "Default texture")
        low, high = panel.get_xlim()
        panel.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
        panel.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        panel.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(panels[0].lines, [entry.title for entry in entries], loc="outside right upper")
    return figure
