"""Talking to `flows.runner`. Neither Prefect nor DVC is imported here, since each side needs only one of them."""

import json
import subprocess
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from cldiff import locks
from cldiff.errors import CLDiffError
from cldiff.workspace import processes

ANSWER = "\x1eanswer "
"""Ends the output of a request, and is followed by its result in JSON: null if it failed."""


class DvcProcess:
    def __init__(self, stack: ExitStack) -> None:
        """It runs until `stack` is closed."""
        runner = processes.running("flows.runner", [], subprocess.PIPE, {locks.IN_FLOW: "1"}, stdin=subprocess.PIPE)
        self._process = stack.enter_context(runner)

    def ask(self, arguments: Sequence[str], log: Callable[[str], None]) -> Any:
        """The end of the output goes into any error."""
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):  # its last words say why it stopped
            self._process.stdin.write(json.dumps(arguments).encode() + b"\n")
            self._process.stdin.flush()
        last = deque[str](maxlen=12)
        for raw in self._process.stdout:
            line = raw.decode(errors="replace").rstrip()
            if line.startswith(ANSWER):
                if (answer := json.loads(line.removeprefix(ANSWER))) is None:
                    break
                return answer
            if line:
                log(line)
                last.append(line)
        raise CLDiffError("\n".join([f"`dvc {' '.join(arguments)}` failed:", *last]))
