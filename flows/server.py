"""Prefect's server on loopback: `python -m flows.server PORT [--temporary]`. A temporary one has no UI or scheduler."""

import asyncio
import sys
import time
from functools import partial

import uvicorn
from prefect.server.api.server import create_app
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cldiff.workspace.services import HOST

PATIENCE = 60
"""Seconds for which a request is tried again."""


class _Busy(Exception):
    pass


async def _retrying(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Try a request again while Prefect answers 503, as its Python client does but its UI does not.

    SQLite refuses at once, whatever its timeout, a transaction that has read and wants to write while another writes.
    The transaction is rolled back, so repeating it is safe.
    """
    if scope["type"] != "http" or scope["method"] == "GET":
        return await app(scope, receive, send)
    deadline = time.monotonic() + PATIENCE
    request = [await receive()]
    while request[-1].get("more_body"):
        request.append(await receive())

    async def replay(left: list[Message]) -> Message:
        return left.pop(0) if left else await receive()

    async def unless_busy(message: Message) -> None:
        if message.get("status") == 503 and time.monotonic() < deadline:
            raise _Busy
        await send(message)

    while True:
        try:
            return await app(dict(scope), partial(replay, [*request]), unless_busy)
        except _Busy:
            await asyncio.sleep(0.1)


def main() -> None:
    app = partial(_retrying, create_app(ephemeral="--temporary" in sys.argv))
    uvicorn.run(app, host=HOST, port=int(sys.argv[1]), interface="asgi3", log_level="warning")


if __name__ == "__main__":
    main()
