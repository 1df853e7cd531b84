"""The train stage: from prepared pairs to a weights file, in one process or under torchrun."""

import hashlib
import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from cldiff import layout
from cldiff.errors import CLDiffError
from cldiff.files import read_jsonl, sha256, write_json, write_jsonl
from cldiff.model import weights
from cldiff.model.device import best_device, best_precision, device_name
from cldiff.model.kinds import Network, build
from cldiff.progress import Progress, Report, display
from cldiff.training.data import Pairs
from cldiff.training.loop import fit
from cldiff.training.recipe import Recipe
from cldiff.training.validation import Validation

KEY_LENGTH = 16


def train(
    recipe: Recipe,
    scale: int,
    tiles: Path,
    pairs: Path,
    out: Path,
    checkpoints: Path,
    report: Report | None = None,
    deadline: float = math.inf,
) -> None:
    """Under torchrun every process calls this, and the first one reports and writes."""
    with _processes() as (device, rank, world):
        data = Pairs(tiles, pairs, device)
        _check(recipe, data, scale, world)
        network = _initial_network(recipe, scale)
        network.place(device, best_precision(device))
        path = checkpoints / f"{out.name}-{_key(recipe, scale, data)}.safetensors"
        if rank:
            fit(network, recipe, data, Validation(tiles, pairs), path, lambda _: None)
            return
        with _sole_writer(out, checkpoints), display() as show:
            _drop_superseded(path)

            def tell(progress: Progress) -> None:
                show(progress)
                if report:
                    report(progress)

            state = fit(network, recipe, data, Validation(tiles, pairs), path, tell, deadline)
            weights.save(network, out / "weights.safetensors")
            write_jsonl(out / "history.jsonl", state.history)
            run = {
                "recipe": asdict(replace(recipe, network=network.architecture)),
                "scale": scale,
                "data_version": data.version,
                "seconds": round(state.seconds, 1),
                "device": device_name(device),
                "parameters": sum(value.numel() for value in network.parameters()),
            }
            write_json(out / "run.json", run)
            path.unlink()


def plot_losses(out: Path) -> None:
    """The stage's other output, for `dvc plots`, from the history of the model in `out`."""
    losses = [{key: row[key] for key in ("step", "phase", "loss")} for row in read_jsonl(out / "history.jsonl")]
    write_json(layout.PLOTS / f"{out.name}.training.json", losses)


@contextmanager
def _processes() -> Iterator[tuple[torch.device, int, int]]:
    """This process's device, its rank, and the number of processes."""
    world, device = int(os.environ.get("WORLD_SIZE", 1)), best_device()
    torch.backends.cudnn.benchmark = True
    if world > 1 and device.type == "mps":
        raise CLDiffError("several processes cannot train on MPS: run one, or set CLDIFF_DEVICE=cpu")
    if device.type == "cuda":
        if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > torch.cuda.device_count():
            raise CLDiffError(
                f"each process needs a GPU, and there are {torch.cuda.device_count()}: "
                "run fewer, or set CLDIFF_DEVICE=cpu"
            )
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"])) if world > 1 else device
        torch.cuda.set_device(device)
    if world == 1:
        yield device, 0, 1
        return
    torch.distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device, torch.distributed.get_rank(), world
    finally:
        torch.distributed.destroy_process_group()


@contextmanager
def _sole_writer(out: Path, checkpoints: Path) -> Iterator[None]:
    """A stage outlives a killed `dvc repro`, and the rerun must not train beside it."""
    checkpoints.mkdir(parents=True, exist_ok=True)
    path = checkpoints / f"{out.name}-{hashlib.sha256(os.fsencode(out.resolve())).hexdigest()[:8]}.lock"
    try:
        held = FileLock(path).acquire(timeout=0)
    except Timeout as error:
        raise CLDiffError(f"{out.name} is being trained by another process; wait for it, or stop it") from error
    with held:
        yield


def _drop_superseded(path: Path) -> None:
    """Of this model's checkpoints from other settings, data or code, keep the latest, in case the change is undone."""
    others = set(path.parent.glob(f"{path.stem[:-KEY_LENGTH]}{'[0-9a-f]' * KEY_LENGTH}{path.suffix}")) - {path}
    for old in sorted(others, key=os.path.getmtime)[:-1]:
        old.unlink(missing_ok=True)


def _check(recipe: Recipe, data: Pairs, scale: int, world: int) -> None:
    if data.scale != scale:
        raise CLDiffError(f"these pairs are x{data.scale}, not x{scale}")
    for name, phase in recipe.phases().items():
        if phase.batch % world:
            raise CLDiffError(f"train.{name}.batch is {phase.batch}, which {world} processes cannot share evenly")


def _initial_network(recipe: Recipe, scale: int) -> Network:
    """Weights to start from bring their own architecture."""
    torch.manual_seed(recipe.seed)
    if (file := recipe.start_file(scale)) is None:
        return build(recipe.network, scale)
    network = weights.load(file, torch.device("cpu"))
    found, wanted = (network.architecture.kind, network.scale), (recipe.network.kind, scale)
    if found != wanted:
        raise CLDiffError(
            "train.start_from: {} is a {} network at x{}, not a {} one at x{}".format(file, *found, *wanted)
        )
    old = network.architecture
    if old.attention != recipe.network.attention:
        raise CLDiffError(f"train.network.attention must be {old.attention}, as in {file}, which training starts from")
    if recipe.reuse == "all":
        return network
    fresh = build(replace(recipe.network, widths=old.widths, blocks=old.blocks), scale)
    fresh.get_submodule("predictor").load_state_dict(network.get_submodule("predictor").state_dict())
    return fresh


def _key(recipe: Recipe, scale: int, data: Pairs) -> str:
    """Everything that a checkpoint follows from, so that one from other data, settings or code is never resumed."""
    package, start = Path(__file__).parents[1], recipe.start_file(scale)
    files = [*sorted(package.glob("model/*.py")), *sorted(package.glob("training/*.py")), *([start] if start else [])]
    inputs = [asdict(recipe), data.version, [sha256(file) for file in files]]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:KEY_LENGTH]
