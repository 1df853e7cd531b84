"""A loopback web site that serves files as real servers do, and fails when told to."""

import hashlib
import io
import json
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from PIL import Image

BLOCK_PAGE = b"<html><head><script src='/_Incapsula_Resource'></script></head><body>Request unsuccessful</body></html>"


def picture(seed, size=(48, 40), kind="JPEG"):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    return encoded(Image.fromarray(pixels), kind)


def encoded(image, kind):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


@dataclass
class Answer:
    status: int = 200
    body: bytes | None = None
    """None is the route's own."""
    headers: dict = field(default_factory=dict)
    cut: int | None = None
    """Send only this many bytes, then hang up or, with `stall`, fall silent."""
    stall: bool = False
    drip: bool = False
    length: bool = True


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    time: float
    status: int = 0
    sent: int = 0


class Site:
    """`routes` maps a path, or a prefix ending in *, to bytes, JSON, an Answer, or a function of the request."""

    def __init__(self, host="127.0.0.1", tls=None):
        self.routes, self.faults, self.log = {}, defaultdict(list), []
        self.stalled, self.closing = threading.Event(), threading.Event()
        self.server = ThreadingHTTPServer((host, 0), Handler)
        self.server.site, self.server.handle_error = self, lambda *_: None
        self.url = f"http{'s' if tls else ''}://{host}:{self.server.server_port}"
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def add(self, path, content):
        self.routes[path] = content
        return self.url + path

    def asked(self, prefix=""):
        return [request for request in self.log if request.path.startswith(prefix)]

    def answer(self, request):
        prefixes = [path for path in self.routes if path[-1] == "*" and request.path.startswith(path[:-1])]
        route = self.routes.get(request.path, self.routes[prefixes[0]] if prefixes else Answer(404, b"{}"))
        value = route(request) if callable(route) else route
        if not isinstance(value, Answer):
            value = Answer(body=value if isinstance(value, bytes) else json.dumps(value).encode())
        answer = self.faults[request.path].pop(0) if self.faults[request.path] else value
        return answer, (answer.body if answer.body is not None else value.body if answer.status == 200 else b"")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        site, url = self.server.site, urlsplit(self.path)
        request = Request(url.path, dict(parse_qsl(url.query)), dict(self.headers), time.time())
        answer, body = site.answer(request)
        status, headers = answer.status, dict(answer.headers)
        if status == 200:
            tag = headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
            if self.headers["If-None-Match"] == tag:
                status, body = 304, b""
            elif self.headers["Range"] and self.headers["If-Range"] == tag:
                start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
                headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
                status, body = (206, body[start:]) if start < len(body) else (416, b"")
        request.status, request.sent = status, len(body[: answer.cut])
        site.log.append(request)
        self.send_response(status)
        for name, value in (headers | ({"Content-Length": len(body)} if answer.length else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = answer.cut is not None or not answer.length
        while answer.drip and body and not site.closing.wait(0.02):
            self.wfile.write(body[:1])
            body = body[1:]
        self.wfile.write(body[: answer.cut])
        if answer.stall:
            site.stalled.set()
            site.closing.wait(60)
