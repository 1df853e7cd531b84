"""Memory, pixel rate and start-up time of `cldiff upscale`, each from a process of its own.

    python benchmarks/upscale.py                                  # about 2 minutes
    python benchmarks/upscale.py --sizes 1200x1000 12000x1000     # ten times the area

The scroll is --image repeated, or else synthetic grain, which is the slowest thing to compress. The bare rate is the
network's alone on one 512 px square, with the same threads, precision and allocator as the command.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", nargs="*", default=["2000x1000"], metavar="WxH")
    parser.add_argument("--textures", nargs="+", default=["0", "default"])
    parser.add_argument("--formats", nargs="+", default=["tiff"])
    parser.add_argument("--model", help="as for the command; bicubic shows the cost of everything but the network")
    parser.add_argument("--image", type=Path)
    options = parser.parse_args()
    model = ["--model", options.model] if options.model else []
    textures = [None if texture == "default" else float(texture) for texture in options.textures]

    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "scroll.tif")
        make_scroll(source, 128, 128, options.image)
        helps = [measure("--help")[0] for _ in range(5)]
        starts = [measure("upscale", source, "-o", Path(scratch, f"{i}.png"), *model)[0] for i in range(3)]
        print("| Start-up | Seconds |\n|---|---|")
        print(f"| `cldiff --help` | {statistics.median(helps):.2f} |")
        print(f"| One 128 px image | {statistics.median(starts):.2f} |\n")

        rates = bare_rates(options.model, textures)
        print("| Input | Texture | Format | Seconds | Peak memory, MB | Share of the bare rate |\n" + "|---" * 6 + "|")
        for size in options.sizes:
            width, height = map(int, size.split("x"))
            make_scroll(source, width, height, options.image)
            for name, texture, rate in zip(options.textures, textures, rates, strict=True):
                for format in options.formats:
                    settings = [*model, "--format", format, *(["--texture", name] if texture is not None else [])]
                    with tempfile.TemporaryDirectory(dir=scratch) as out:
                        seconds, peak = measure("upscale", source, "-o", out, *settings)
                    share = width * height / seconds / rate
                    cells = f"{name} | {format} | {seconds:.1f} | {peak / 1e6:,.0f} | {share:.0%}"
                    print(f"| {width:,} x {height:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
