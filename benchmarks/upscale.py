"""Memory, pixel rate and start-up time of `cldiff upscale`, each from a process of its own.

    python benchmarks/upscale.py                                   # 0.1, 1 and 12 megapixels; about 5 minutes
    python benchmarks/upscale.py --sizes 316x316 1000x1000         # the small ones
    python benchmarks/upscale.py --sizes 12000x1000 --formats tiff --region 6000,0,500,500

Options that it does not know go to the command. The input is --image repeated, or else synthetic grain, which is the
slowest thing to compress. The bare rate is the network's alone on one 512 px square, with the same threads, precision
and allocator as the command. "Alone" is one image, start-up included. "In a folder" leaves start-up out, and has as
many copies of the image as make two megapixels.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import pyvips

from cldiff.upscale import process

COMMAND = [str(Path(sys.executable).with_name("cldiff"))]
# A child's peak counts the memory of the process that forked it, so a small process stands in between.
MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([time.perf_counter() - start, peak]))
"""
SIDE = 512
FOLDER_PIXELS = 2_000_000


def measure(*arguments: object) -> tuple[float, int]:
    """Seconds, and the peak of resident bytes."""
    seconds, peak = json.loads(subprocess.check_output([sys.executable, "-c", MEASURE, *COMMAND, *map(str, arguments)]))
    return seconds, peak


def make_scroll(path: Path, width: int, height: int, source: Path | None) -> None:
    if source:
        patch = pyvips.Image.new_from_file(source).colourspace("srgb")[:3]
    else:
        grain = pyvips.Image.gaussnoise(1000, 1000, mean=0, sigma=25, seed=0).gaussblur(0.8, precision="float")
        patch = (grain + pyvips.Image.perlin(1000, 1000, seed=0) * 60 + [180, 160, 120]).cast("uchar")
    patch = patch.copy(interpretation="srgb").copy_memory()
    patch.embed(0, 0, width, height, extend="mirror").tiffsave(path, compression="lzw")


def bare_rates(model: str | None, textures: list[float | None]) -> list[float]:
    """Input pixels a second."""
    with process.tuned_start():
        import torch

        from cldiff.upscale.upscaler import Upscaler

    upscaler, low, rates = Upscaler.load(model, None), torch.rand(1, 3, SIDE, SIDE), []
    for texture in textures:
        times = []
        for _ in range(4):
            start = time.perf_counter()
            upscaler.method.enlarge(low, texture=upscaler.resolve(texture, 0)[0], seed=0)
            times.append(time.perf_counter() - start)
        rates.append(SIDE**2 / statistics.median(times[1:]))
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--sizes", nargs="*", default=["316x316", "1000x1000", "4000x3000"], metavar="WxH")
    parser.add_argument("--textures", nargs="+", default=["0", "default"])
    parser.add_argument("--formats", nargs="+", default=["png", "tiff"])
    parser.add_argument("--model", help="as for the command; bicubic shows the cost of everything but the network")
    parser.add_argument("--image", type=Path)
    options, others = parser.parse_known_args()
    model = ["--model", options.model] if options.model else []
    textures = [None if texture == "default" else float(texture) for texture in options.textures]

    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "scroll.tif")

        def upscale(copies: int, *settings: str) -> tuple[float, int]:
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                inputs = [shutil.copy(source, Path(folder, f"{i}.tif")) for i in range(copies)]
                return measure("upscale", *inputs, "-o", Path(folder, "out"), *model, *settings)

        make_scroll(source, 16, 16, options.image)
        start = statistics.median(upscale(1)[0] for _ in range(3))
        print(f"`cldiff --help` takes {statistics.median(measure('--help')[0] for _ in range(3)):.2f} s.")
        print(f"Start-up, as one 16 px image, takes {start:.2f} s.")
        rates = bare_rates(options.model, textures)
        for name, rate in zip(options.textures, rates, strict=True):
            print(f"The bare rate at texture {name} is {rate / 1e6:.2f} megapixels a second.")
        print("\n| Input | Texture | Format | Seconds | Peak memory, MB | Share alone | Share in a folder |")
        print("|---|---|---|---:|---:|---:|---:|")
        for size in options.sizes:
            width, height = map(int, size.split("x"))
            make_scroll(source, width, height, options.image)
            copies = -(-FOLDER_PIXELS // (width * height))
            for (name, rate), format in product(zip(options.textures, rates, strict=True), options.formats):
                settings = ["--format", format, *(["--texture", name] if name != "default" else []), *others]
                seconds, peak = upscale(1, *settings)
                each = ((upscale(copies, *settings)[0] if copies > 1 else seconds) - start) / copies
                shares = " | ".join(f"{width * height / rate / taken:.0%}" for taken in (seconds, each))
                cells = f"{name} | {format} | {seconds:.1f} | {peak / 1e6:,.0f} | {shares}"
                print(f"| {width:,} x {height:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
