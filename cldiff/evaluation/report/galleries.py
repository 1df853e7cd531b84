"""The report's pictures. Results are stored without loss, since compression would blur what is being compared."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image

from cldiff.dataset.pairs.degrade import reduce
from cldiff.dataset.tiles.store import read_png
from cldiff.evaluation.report.entries import MethodEntry
from cldiff.evaluation.scores import Mode
from cldiff.evaluation.scoring import pictures
from cldiff.evaluation.scoring.held_out import Case, shown
from cldiff.images.pixels import Pixels
from cldiff.model.network import Network
from cldiff.model.schedule import Schedule, diffuse
from cldiff.model.tensors import to_pixels, to_tensor

PAPER_STEPS = 2000
PIXEL_CHAIN = 64
"""The side of the crop on which a pixel-space network runs all its steps."""


@dataclass(frozen=True)
class Frame:
    uri: str
    width: int
    caption: str
    detail: str


@dataclass(frozen=True)
class Strip:
    title: str
    pictures: Sequence[Frame]


def picture(pixels: Pixels, caption: str, detail: str = "", *, lossless: bool = True) -> Frame:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "WEBP", lossless=lossless, quality=25 if lossless else 90, method=1)
    return Frame(
        "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode(), pixels.shape[1], caption, detail
    )


def augmentation(tiles: Path) -> Strip:
    return Strip("", [picture(read_png(tiles / "examples.png"), "Examples of the training tiles", lossless=False)])


def forward_chain(case: Case) -> Strip:
    """Eq. 4, on the paper's schedule."""
    x0 = 2 * to_tensor([case.ground_truth[pictures.busiest(case.ground_truth)]]) - 1
    noise = torch.randn(x0.shape, generator=torch.Generator().manual_seed(0))
    rho = Schedule.linear(PAPER_STEPS).rho
    states = {t: to_pixels((diffuse(x0, rho[t], noise) + 1) / 2)[0] for t in (0, 100, 250, 500, 1000, PAPER_STEPS)}
    frames = [picture(state, f"t = {t:,}", f"ρ = {rho[t]:.3f}") for t, state in states.items()]
    return Strip("Forward process, on the paper's schedule", frames)


def reverse_chain(entry: MethodEntry, case: Case) -> Strip:
    network = entry.load()
    assert isinstance(network, Network)
    pixel = network.samples_only
    crop = case.ground_truth[pictures.busiest(case.ground_truth, PIXEL_CHAIN if pixel else pictures.CROP)]
    states = [to_pixels(state)[0] for state in network.chain(to_tensor([reduce(crop, entry.scale)]), 0)]
    captions = ["Noise" if pixel else "Prediction and noise", *[""] * (len(states) - 2), "Sample"]
    zoom = 2 if pixel else 1
    frames = [picture(pictures.blocky(state, zoom), text) for state, text in zip(states, captions, strict=True)]
    what = "RGB pixels, shown at 2:1" if pixel else "the luma that its prediction leaves open"
    return Strip(
        f"Reverse process of {entry.title} at ×{entry.scale}: {network.sampling_steps:,} steps on {what}", frames
    )


def side_by_side(columns: Sequence[tuple[MethodEntry, Mode]], cases: Sequence[Case], case: Case) -> Strip:
    """One crop of `case`, from the sheet of each method that has it."""
    scale, crop = columns[0][0].scale, pictures.busiest(case.ground_truth)
    ground_truth = case.ground_truth[crop]
    frames = [picture(pictures.blocky(case.low, scale)[crop], "Input"), picture(ground_truth, "Ground truth")]
    for entry, mode in columns:
        rows = shown([other for other in cases if other.kind in entry.scores.inputs])
        if case in rows:
            sheet = read_png(entry.folder / "comparison.png")
            pixels = pictures.cell(sheet, rows.index(case), 1 + entry.modes.index(mode), len(ground_truth))
            psnr, colour = (
                entry.scores.values(m, "test", mode)[case.kind, case.image] for m in ("psnr", "colour_error")
            )
            frames.append(picture(pixels, entry.label(mode), f"{psnr:.2f} dB, colour {colour:.2f}"))
    return Strip(f"×{scale}, {case.kind} input: {case.image}", frames)


def whole(entry: MethodEntry, case: Case) -> Strip:
    result = read_png(entry.folder / "whole.png")
    frames = [
        picture(result, entry.label("default")),
        picture(case.ground_truth, "Ground truth"),
        picture(case.low, "Input"),
    ]
    return Strip(f"×{entry.scale}: {case.image}", frames)
