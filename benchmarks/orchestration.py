"""What DVC and Prefect add to a run: `python benchmarks/orchestration.py [--demo]`.

The same workspace is built from nothing in each way. By default its stages do almost no work, so that the differences
stand out; `--demo` uses the demo's settings, which have twice as many stages. The unchanged run is the median of three,
and its target is 12 s.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cldiff import presets
from cldiff.workspace.create import create

PHASE = {"steps": 2, "batch": 2, "patch": 16}
TINY = {
    "sources": {"sample": {"kind": "sample", "count": 5, "size": 128}},
    "dedupe": {"min_side": 64},
    "augment": {"tile": 64, "tiles": 16, "held_out": 64},
    "scales": [4],
    "train": {"predict": PHASE, "diffuse": PHASE},
    "variants": {"cldiff": {}},
}
ENV = {
    **os.environ,
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    "DO_NOT_TRACK": "1",
}


def workspace(folder: Path) -> Path:
    create(folder, "demo")
    (folder / "params.yaml").write_text(presets.render("demo", {} if "--demo" in sys.argv else TINY))
    return folder


def row(title: str, command: str, folder: Path) -> None:
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        subprocess.run(command.split(), cwd=folder, env=ENV, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    print(f"| {title} | {seconds[0]:.1f} | {statistics.median(seconds[1:]):.1f} |", flush=True)


def main() -> None:
    print("| Way | From nothing (s) | Again, unchanged (s) |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        row("`dvc repro`", "dvc repro", workspace(Path(scratch, "dvc")))
        row("`python -m flows retrain`, no server", "python -m flows retrain", workspace(Path(scratch, "flow")))
        folder = workspace(Path(scratch, "served"))
        serve = ["cldiff", "serve", "--prefect-port", "0", "--mlflow-port", "0"]
        with subprocess.Popen(serve, cwd=folder, env=ENV, stdout=subprocess.PIPE, text=True) as server:
            try:
                if not any("Ctrl-C" in line for line in server.stdout or ()):
                    sys.exit("cldiff serve did not start")
                command = "prefect deployment run retrain/scheduled --watch"
                row("`prefect deployment run --watch`, under `cldiff serve`", command, folder)
            finally:
                server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
