import os
import signal
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from cldiff import CLDiffError, Upscaler
from cldiff.cli import app
from tests.upscale.helpers import distance, listing, noise, pil, save, smooth

WITHOUT_UNIX = """
import builtins, sys
load = builtins.__import__
def guarded(name, globals=None, *rest, **named):
    if name in ("fcntl", "resource", "pwd", "grp", "termios") and (globals or {})["__name__"].startswith("cldiff"):
        sys.exit(f"{globals['__name__']} imports {name}")
    return load(name, globals, *rest, **named)
builtins.__import__ = guarded
"""


def command(*arguments, before=""):
    start = [sys.executable, "-c", f"{before}\nfrom cldiff.cli import main; main()"]
    return [*start, "upscale", "--model", "bicubic", *arguments]


def test_a_batch_with_a_bad_file_in_a_narrow_encoding_and_without_unix_modules(tmp_path):
    save(tmp_path / "in/早春.png")
    (tmp_path / "in/坏.jpg").write_bytes(save(tmp_path / "whole.jpg", noise(99, 99)).read_bytes()[:2000])
    (tmp_path / "in/注.txt").touch()
    done = subprocess.run(
        command(tmp_path / "in", "-o", tmp_path / "out", "--compare", "--device", "cpu", before=WITHOUT_UNIX),
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "\\u574f.jpg: the file is cut short" in line
    assert "\\u6ce8.txt" in done.stdout
    assert done.stdout.count("Nothing is invented") == 1
    assert done.stdout.endswith("1 made, 0 skipped as finished, 1 failed\n")
    assert distance(pil(tmp_path / "out/早春.png.x4.png"), Upscaler.load("bicubic")(smooth())) == 0


def test_every_size_option_with_the_shipped_model(tmp_path):
    for name in ("a.png", "b.png"):
        save(tmp_path / "in" / name)
    options = ["--region", "10,4,20,10", "--width", "5mm", "--dpi", "254", "--uncertainty", "--texture", "1"]
    start = [sys.executable, "-c", "from cldiff.cli import main; main()", "upscale"]
    done = subprocess.run([*start, tmp_path / "in", "-o", tmp_path / "out", *options], capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout.count("invented")) == (0, "", 1)
    for ending in ("png", "uncertainty.png"):
        image = pil(tmp_path / f"out/b.png.r10-4-20-10.w50.{ending}")
        assert (image.size, round(image.info["dpi"][0])) == ((50, 25), 254)


def test_the_help_says_what_is_invented_and_a_bad_size_is_refused():
    assert "invented" in CliRunner().invoke(app, ["upscale", "--help"]).output
    error = CliRunner().invoke(app, ["upscale", "a.png", "-o", "b.png", "--scale", "17"]).exception
    assert isinstance(error, CLDiffError) and "from 1 to 16" in str(error)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_while_encoding_leaves_only_finished_files(tmp_path, stop):
    save(tmp_path / "in/a.png")
    save(tmp_path / "in/b.tif", noise(600, 900, 3))
    arguments = command(tmp_path / "in", "-o", tmp_path / "out", "--format", "pyramid")
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as process:
        for pattern in ("out/a.png.x4.tif", "out/.*.partial.tif"):
            while process.poll() is None and not list(tmp_path.glob(pattern)):
                time.sleep(0.005)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    if stop == signal.SIGKILL:
        assert list(tmp_path.glob("out/.*.partial.tif"))
        (tmp_path / "in/b.tif").unlink()
        subprocess.run(arguments, check=True)
    else:
        assert process.returncode == 130
    assert listing(tmp_path / "out") == ["a.png.x4.tif"]
