"""Installing the package apart from the checkout, and driving workspaces as a user would."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from ruamel.yaml import YAML

from cldiff.settings import merged

ROOT = Path(__file__).parents[2]
TINY = {
    "sources": {"sample": {"kind": "sample", "count": 5, "size": 128}},
    "dedupe": {"min_side": 64},
    "augment": {"tile": 64, "tiles": 16, "held_out": 64},
    "scales": [4],
    "train": {
        "network": {"widths": [8, 8], "refiner_widths": [8, 8]},
        "predict": {"steps": 20, "batch": 2, "patch": 16},
        "diffuse": {"steps": 10, "batch": 2, "patch": 16},
        "optimizer": "adam",
    },
    "variants": {"cldiff": {}},
    "evaluate": {"degraded_inputs": []},
    "schedule": {"cron": "0 3 29 2 *"},
}
TRAIN = "train@cldiff-4"
WEIGHTS = "data/models/cldiff-x4/weights.safetensors"
IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@localhost")


class Installation:
    """A virtual environment with its own cldiff, which borrows every other package from the one under test."""

    def __init__(self, folder, requirement):
        venv.create(folder, symlinks=True)
        self.bin = folder / "bin"
        self.packages = next(folder.glob("lib/python*/site-packages"))
        (self.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        self.install(requirement)

    def install(self, requirement):
        options = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed", "--quiet"]
        subprocess.run([self.bin / "python", "-m", "pip", "install", *options, requirement], check=True, cwd=self.bin)

    def init(self, folder):
        Workspace(folder.parent, self).run("cldiff", "init", folder.name)
        return Workspace(folder, self)


class Workspace:
    def __init__(self, path, installation):
        self.path, self.installation = path, installation
        ours = ("PREFECT_", "MLFLOW_TRACKING", "PYTHONPATH", "DVC_ROOT", "DVC_STAGE")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(ours)} | {
            "PATH": os.pathsep.join([str(installation.bin), os.environ["PATH"]]),
            "PREFECT_HOME": str(installation.bin.parent / "prefect"),
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "DVC_SITE_CACHE_DIR": str(installation.bin.parent / "dvc"),
            "OMP_NUM_THREADS": "1",
            "COLUMNS": "200",
        }

    def __truediv__(self, name):
        return self.path / name

    def start(self, *command, output=subprocess.PIPE, **env):
        if command[0] in ("dvc", "prefect"):
            command = ("python", "-m", *command)
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=self.path,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *command, fails=False, **env):
        with self.start(*command, **env) as process:
            try:
                output = process.communicate(timeout=400)[0]
            finally:
                kill_tree(process)
        assert bool(process.returncode) == fails, output
        return output

    @contextmanager
    def background(self, name, *command, **env):
        """The process has a `log` function, which gives its output so far."""
        log = self.path.parent / f"{name}.log"
        with log.open("w") as file, self.start(*command, output=file, **env) as process:
            process.log = log.read_text
            try:
                yield process
            finally:
                kill_tree(process)
                print(log.read_text())

    def stale(self):
        """The stages whose own settings, code or inputs changed, as far as `check` has recorded."""
        return set(json.loads(self.run("dvc", "status", "--json"))) - {"check", "summary"}

    def change(self, changes):
        yaml = YAML(typ="safe")
        yaml.sort_base_mapping_type_on_output = False
        yaml.dump(merged(yaml.load(self / "params.yaml"), changes), self / "params.yaml")

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", *IDENTITY, "commit", "--allow-empty", "--message", "Record the state")

    def copy(self, path):
        shutil.copytree(self.path, path, symlinks=True)
        return Workspace(path, self.installation)

    def clone(self, path):
        self.run("git", "clone", ".", path)
        return Workspace(path, self.installation)

    def in_git(self, files, repository=".git"):
        """Those of the files whose content is in any object of the repository, reachable or not."""
        objects = self.run("git", "--git-dir", repository, "cat-file", "--batch-all-objects", "--batch-check")
        names = self.run("git", "hash-object", *files).split()
        return [file for file, name in zip(files, names, strict=True) if name in objects]

    def mlflow(self):
        from mlflow import MlflowClient

        uri = f"sqlite:///{self / 'mlflow.db'}"
        return MlflowClient(uri, uri)

    def runs(self, method):
        client = self.mlflow()
        experiment = client.get_experiment_by_name("cldiff").experiment_id
        return client.search_runs([experiment], f"tags.method = '{method}'")

    def versions(self):
        return sorted(self.mlflow().search_model_versions("name = 'cldiff-x4'"), key=lambda found: int(found.version))


def scan(seed):
    blocks = np.random.default_rng(seed).integers(40, 216, (16, 16, 1)).repeat(8, 0).repeat(8, 1)
    grain = np.random.default_rng(seed).integers(-20, 20, (128, 128, 1))
    return Image.fromarray((blocks + grain + [12, 0, -12]).astype(np.uint8))


def write_scans(folder):
    folder.mkdir()
    for number, name in enumerate("山水松石云"):
        scan(number).save(folder / f"{name}.png")
    return folder


def ran(output):
    """The stages that DVC ran, in order."""
    return re.findall(r"Running stage '(.+)':", output)


def copy_project(folder):
    """The files of this checkout that Git does not ignore, committed in a new repository."""
    listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", ":!data", ":!dvc.lock"]
    for name in subprocess.check_output(listed, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in (["init"], ["add", "--all"], [*IDENTITY, "commit", "-m", "Release"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def alive(processes):
    found = []
    for process in processes:
        try:
            found += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
        except psutil.NoSuchProcess:
            continue
    return found


def kill_tree(process):
    if process.poll() is None:
        for member in family(process):
            try:
                member.kill()
            except psutil.NoSuchProcess:
                continue
    process.wait()


def until(condition, process=None, pause=0.02):
    """Wait for a condition, and give its value. The limit is only there so that a fault cannot hang the tests."""
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None or condition(), process.log()
        time.sleep(pause)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def build_wheel(source, folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=source, check=True)
    return next(folder.glob("*.whl"))
