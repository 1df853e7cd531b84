"""The review page on this machine's loopback address, where it can save."""

import json
import re
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cldiff.dataset.select.review.page import PAGE
from cldiff.dataset.select.review.saving import save
from cldiff.errors import CLDiffError

MAX_CHANGES_BYTES = 50_000_000


class ReviewServer(ThreadingHTTPServer):
    """Every path starts with a secret, so that neither another user nor a web page can read or choose."""

    def __init__(self, works: Path, params: Path, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.works, self.params, self.saving = works, params, threading.Lock()
        self.prefix = f"/{secrets.token_urlsafe(16)}/"
        self.url = f"http://127.0.0.1:{self.server_port}{self.prefix}"


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer

    def do_GET(self) -> None:
        asked = re.fullmatch(re.escape(self.server.prefix) + r"(thumbnails/[0-9a-f]{64}\.jpg)?", self.path)
        if not asked:
            return self.send_error(HTTPStatus.NOT_FOUND)
        try:
            content = (self.server.works / (asked[1] or PAGE)).read_bytes()
        except FileNotFoundError:
            return self.send_error(HTTPStatus.NOT_FOUND, explain="Reload when the dedupe stage has finished")
        self._reply(HTTPStatus.OK, "image/jpeg" if asked[1] else "text/html", content)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self.path != f"{self.server.prefix}choices":
            return self.send_error(HTTPStatus.NOT_FOUND)
        if not length.isdecimal() or int(length) > MAX_CHANGES_BYTES:
            return self.send_error(HTTPStatus.BAD_REQUEST)
        changes = self.rfile.read(int(length))
        try:
            with self.server.saving:
                lists = save(changes, self.server.params)
        except (CLDiffError, OSError) as error:
            return self._reply(HTTPStatus.CONFLICT, "text/plain; charset=utf-8", str(error).encode())
        self._reply(HTTPStatus.OK, "application/json", json.dumps(lists).encode())

    def _reply(self, status: HTTPStatus, kind: str, content: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass
