"""Atomic writes, content hashes, JSON and spreadsheet cells."""

import hashlib
import json
import os
import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cldiff.errors import CLDiffError

LEFTOVER = re.compile(r"(\.[0-9a-f]{12}(?:-claim)?)(?:\.lock|-\d+\.partial.*)", re.DOTALL)


class Busy(CLDiffError):
    """Another process or thread is making the same file."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path with the same suffix, which replaces `path` only if the block succeeds.

    The block may make a file or a folder there. Writers of one path take turns.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    stem = _stem(path)
    partial, old = (path.with_name(f"{stem}-{os.getpid()}.partial{end}") for end in (path.suffix, "-old"))
    with _locked(path.with_name(f"{stem}.lock"), wait=True):
        try:
            _remove(partial)  # In a container, a killed run had the same process id.
            yield partial
            if not partial.is_dir():
                with partial.open("r+b") as written:
                    os.fsync(written.fileno())
            elif path.exists():
                path.rename(old)
            partial.replace(path)
        finally:
            _remove(partial)
            _remove(old)


@contextmanager
def claim(path: Path) -> Iterator[None]:
    """Be the only one that decides on `path` and makes it, or raise `Busy`. A killed process holds no claim."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locked(path.with_name(f"{_stem(path)}-claim.lock"), wait=False, name=str(path)):
        yield


def sweep(folder: Path) -> None:
    """Remove the partial files and locks that killed processes left directly in `folder`. Live ones stay."""
    with suppress(OSError):
        for path in list(folder.iterdir()):
            if match := LEFTOVER.fullmatch(path.name):
                with suppress(Busy, OSError), _locked(folder / f"{match[1]}.lock", wait=False):
                    if path.name != f"{match[1]}.lock":
                        _remove(path)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, value: object) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_jsonl(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def spreadsheet_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell


def _stem(path: Path) -> str:
    """The same for all spellings of a name that some file system takes for one."""
    name = unicodedata.normalize("NFC", path.name).casefold()
    return "." + hashlib.sha256(os.fsencode(name)).hexdigest()[:12]


@contextmanager
def _locked(lock: Path, *, wait: bool, name: str = "") -> Iterator[None]:
    from filelock import FileLock, Timeout  # It loads asyncio, which commands that only read can do without.

    try:
        held = FileLock(lock).acquire(blocking=wait)
    except Timeout:
        raise Busy(f"another command is making {name}") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there filelock removes it.
                lock.unlink()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
