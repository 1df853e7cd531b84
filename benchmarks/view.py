"""How soon `cldiff view` shows something, how soon a view is sharp after a move, and how much memory browsing takes.

    python benchmarks/view.py                  # about 3 minutes; needs Chromium on PATH

The scan is 12,000 x 1,000 px, and the painting fills 1280 x 800 px of the window. A move is a jump to a part that has
not been seen, timed from the click until the last piece is on the screen. Chromium runs on the same cores.
"""

import argparse
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright
from upscale import COMMAND, make_scroll

STAGE = (1280, 800)
SHARP = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  do await frame(); while (document.querySelector("#stage[aria-busy=true], .leaflet-zoom-anim, #settings[inert]"));
  await frame();
}"""
SHOWN = "document.querySelector('#cover[hidden]') && document.querySelector('.leaflet-backdrop-pane img').complete"


def jump(page: Page, x: float, y: float) -> None:
    """To shares of the width and the height."""
    box = page.locator("#overview div").bounding_box()
    assert box
    page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])


def until_sharp(page: Page, action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    page.evaluate(SHARP)
    return time.perf_counter() - start


def time_moves(page: Page, count: int) -> None:
    places = iter([(x / 30, y / 6) for x in range(1, 30) for y in (1, 3, 5)])
    far_apart = iter([(x / 16, 0.5) for x in (13, 12, 11)])
    print("| Move, at x4 | Median, s | Slowest, s |\n|---|---:|---:|")

    def row(name: str, key: str, move: Callable[[], object], count: int = count) -> None:
        until_sharp(page, lambda: page.keyboard.type(key, delay=400))
        times = []
        for _ in range(count):
            page.wait_for_timeout(600 * page.is_checked("#divided"))  # The side under the divider is made afterwards.
            times.append(until_sharp(page, move))
        print(f"| {name} | {statistics.median(times):.2f} | {max(times):.2f} |", flush=True)

    row("At 100%, with the divider in the middle", "1", lambda: jump(page, *next(places)))
    row("At 100%, the result alone", "c", lambda: jump(page, *next(places)))
    row("At 100%, the result alone, texture 0", "t", lambda: jump(page, *next(places)))
    row("At 50%, the result alone", "r-", lambda: jump(page, *next(far_apart)), 3)


def browse(page: Page, viewer: psutil.Process, count: int) -> None:
    """Anywhere, at any scale and zoom, in any mode, and for the last quarter while the whole scroll is being saved."""
    chance = random.Random(0)
    print("\n| Further moves | Server's memory, MB |\n|---|---:|")
    for move in range(1, count + 1):
        if move == 3 * count // 4 + 1:
            page.check("[name=preset][value='4']")
            page.check("[value=result]")
            page.click("#save")
        page.fill("#settings [name=scale]", str(chance.choice([1.5, 3, 4, 4, 4, 8, 16])))
        page.locator("#map").focus()
        page.keyboard.type(chance.choice("rrtu") + chance.choice("111+"))
        jump(page, chance.random(), chance.random())
        page.wait_for_timeout(chance.uniform(200, 1200))
        if move % max(count // 4, 1) == 0:
            print(f"| {move} | {viewer.memory_info().rss / 1e6:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--moves", type=int, default=10, choices=range(1, 15), metavar="N", help="timed, of each kind")
    parser.add_argument("--browse", type=int, default=120, metavar="N", help="further moves, for memory")
    parser.add_argument("--image", type=Path, help="repeated to make the scan; default: synthetic grain")
    parser.add_argument("--model", default="shipped", help="bicubic shows the cost of everything but the network")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        make_scroll(scroll := Path(scratch, "scroll.tif"), 12_000, 1000, options.image)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": STAGE[0] + 320, "height": STAGE[1] + 124})
        start, command = time.perf_counter(), [*COMMAND, "view", str(scroll), "--no-browser", "--model", options.model]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
            try:
                assert viewer.stdout
                page.goto(next(word for word in viewer.stdout.readline().split() if word.startswith("http")))
                page.wait_for_function(f"() => {SHOWN}")
                print(f"The painting shows after {time.perf_counter() - start:.2f} s,", end=" ")
                page.evaluate(SHARP)
                print(f"and the model is ready after {time.perf_counter() - start:.2f} s.\n")
                assert page.evaluate("[stage.clientWidth, stage.clientHeight]") == list(STAGE)
                time_moves(page, options.moves)
                browse(page, psutil.Process(viewer.pid), options.browse)
            finally:
                viewer.terminate()
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"| Peak | {peak / 1e6:,.0f} |")


if __name__ == "__main__":
    main()
