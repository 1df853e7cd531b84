"""Settings that change the whole process, and so are for commands, not the library."""

import ctypes
import gc
import os
import platform
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cldiff.exiting import exit_quickly

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
GLIBC = platform.libc_ver()[0] == "glibc"


def tune_memory() -> None:
    """Call this before importing torch or starting threads.

    Left alone, glibc gives each thread a heap, serves blocks of up to 32 MB from it, and faults larger ones in 4 kB at
    a time. The heaps fragment with each tile. These settings keep a long run's memory flat and its page faults few.
    """
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if GLIBC:
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 8 * 2**20)
        libc.mallopt(M_TRIM_THRESHOLD, 128 * 2**20)
        libc.mallopt(M_ARENA_MAX, 1)


def release_memory() -> None:
    """Hand back the holes in the heap, which tiles of ever new shapes leave more of."""
    if GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def tuned_start() -> Iterator[None]:
    """Import torch inside this. Keeping the garbage collector off its objects saves a third of a short run."""
    tune_memory()
    exit_quickly()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def interrupt_on_termination() -> None:
    """Clean up as after Ctrl-C, unless the signal is ignored, as under nohup."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
