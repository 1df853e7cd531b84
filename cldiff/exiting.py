"""Ending a command's process."""

import atexit
import gc
import sys


def exit_quickly() -> None:
    """Skip the garbage collection at exit, which takes a second over the objects of torch and MLflow.

    Triton, which torchvision and torch's optimisers import, needs it: otherwise it prints its objects as leaks.
    """
    atexit.register(lambda: gc.unfreeze() if "triton" in sys.modules else gc.freeze())
