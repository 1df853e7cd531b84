"""Settings that change the whole process, and so are for commands, not the library."""

import ctypes
import gc
import os
import platform
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


@contextmanager
def tuned_start() -> Iterator[None]:
    """Import torch inside this. Keeping the garbage collector off its objects saves a third of a short run.

    Left alone, glibc serves blocks of up to 32 MB from a heap that fragments a little more with each tile, and faults
    larger ones in 4 kB at a time. These settings keep a long scroll's memory flat and its page faults few.
    """
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 8 * 2**20)
        libc.mallopt(M_TRIM_THRESHOLD, 128 * 2**20)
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
