import io
import json
import shutil
import subprocess

import numpy as np
import pytest
import pyvips
import torch
from PIL import Image
from torch.nn import functional as F

from cldiff.methods.method import Deterministic
from cldiff.model.noise import NoiseField
from cldiff.upscale.batch import UpscaleBatch
from cldiff.upscale.job import Options
from cldiff.upscale.upscaler import Upscaler


class Nearest(Deterministic):
    """Repeats each pixel, so that a result can be checked exactly. It notes each window that it is given."""

    scale, default_texture, align, device = 2, 0.5, 8, torch.device("cpu")

    def __init__(self):
        self.windows = []

    @property
    def margin(self):
        return 4

    def enlarge(self, low, *, texture, seed, origin=(0, 0)):
        self.windows.append((origin, low))
        return F.interpolate(low, scale_factor=self.scale)


class Blur(Nearest):
    """Uses every pixel of its margin, and noise that depends on the position."""

    def enlarge(self, low, *, texture, seed, origin=(0, 0)):
        blurred = F.avg_pool2d(F.pad(low, (4, 4, 4, 4), mode="replicate"), 9, 1)
        return F.interpolate(blurred + 0.05 * texture * NoiseField(seed, origin)(1, low, 0), scale_factor=2)


def doubled(pixels):
    return np.asarray(pixels).repeat(2, 0).repeat(2, 1)


def noise(*shape, dtype=np.uint8, seed=0):
    values = np.random.default_rng(seed).random(shape)
    return (values if np.dtype(dtype).kind == "f" else values * (np.iinfo(dtype).max + 1)).astype(dtype)


def smooth(height=24, width=40):
    """Muted colours that any press can print, with no symmetry."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    return np.dstack([100 + 90 * x, 100 + 70 * y, 140 - 50 * x * y]).astype(np.uint8)


def save(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(smooth() if pixels is None else pixels).save(path, **options)
    return path


def vips(path, **options):
    return pyvips.Image.new_from_buffer(path.read_bytes(), "", **options)


def pil(path):
    return Image.open(io.BytesIO(path.read_bytes()))


def profile(name):
    return pyvips.Image.black(1, 1, bands=3).icc_transform(name, input_profile="srgb").get("icc-profile-data")


def distance(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).max()


def run(inputs, out, method=None, **options):
    """The text of each outcome, by kind."""
    inputs = inputs if isinstance(inputs, list) else [inputs]
    outcomes = {}
    batch = UpscaleBatch(Upscaler(method or Nearest(), tile=32), inputs, out, Options(**options))
    for outcome in batch.run(lambda _: None):
        outcomes.setdefault(outcome.kind, []).append(str(outcome))
    return outcomes


def made(source, name, method=None, **options):
    out = source.with_name(name)
    outcomes = run(source, out, method, **{"iiif_url": "http://localhost:8000"} | options)
    assert list(outcomes) == ["made"], outcomes
    return out


def refused(source, name, method=None, **options):
    """The one line about a file that was turned down before the method ran, and that left nothing behind."""
    method, before = method or Nearest(), listing(source.parent)
    outcomes = run(source, source.with_name(name), method, **options)
    assert list(outcomes) == ["failed"], outcomes
    assert not method.windows
    assert listing(source.parent) == before
    (line,) = outcomes["failed"]
    assert line.startswith(f"{source}: ")
    assert "\n" not in line
    return line


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is not on PATH")
    return subprocess.run(["exiftool", *map(str, arguments)], check=True, capture_output=True).stdout


def tags(*paths):
    return json.loads(exiftool("-json", "-a", "-G1", "-n", "-all", "-validate", "-warning", *paths))
