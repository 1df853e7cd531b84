"""`python -m flows NAME`, run in a workspace."""

import argparse
import atexit
import sys
from contextlib import ExitStack

from cldiff import layout
from cldiff.errors import CLDiffError
from cldiff.workspace import services


def _run(name: str) -> None:
    """Without a server, start a temporary one. It loads while this process does, which Prefect's own would not."""
    stack = ExitStack()
    atexit.register(stack.close)  # after Prefect's own handlers, which send the last states and logs
    temporary = services.Services(stack)
    needed = not services.named_server() and layout.PARAMS.exists()
    api = temporary.start_prefect(services.free_port(), temporary=True) if needed else None

    from cldiff.config import load

    load()
    from prefect.settings import PREFECT_API_URL, PREFECT_UI_URL, temporary_settings

    from flows import pipeline

    if api and not PREFECT_API_URL.value():
        temporary.wait_for(f"{api}/health")
        stack.enter_context(temporary_settings({PREFECT_API_URL: api, PREFECT_UI_URL: ""}))
    else:
        stack.close()  # a profile of Prefect's may name a server too
    getattr(pipeline, name)()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m flows", description="Run a Prefect flow in this workspace.")
    parser.add_argument("flow", choices=["collect", "prepare", "train", "evaluate", "retrain"])
    try:
        _run(parser.parse_args().flow)
    except (CLDiffError, OSError) as error:
        sys.exit(f"cldiff: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
