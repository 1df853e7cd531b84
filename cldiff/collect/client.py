"""The HTTP client of every source. It keeps what it downloads, resumes what was cut, and asks only for what changed."""

import hashlib
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import requests
from filelock import FileLock

from cldiff.collect.addresses import origin
from cldiff.collect.keys import Key
from cldiff.collect.pictures import verify
from cldiff.collect.records import FORMAT, BadCopy, Blocked, Failed, Unusable
from cldiff.collect.settings import CollectSettings, Source
from cldiff.collect.transport import Transient, Transport
from cldiff.files import atomic, read_json, write_json

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
"""What parsing raises when a reply is not shaped as its service documents."""
WAITS = Path(f"v{FORMAT}", "hosts")
"""Where the cache says when each host may next be asked."""


@dataclass(frozen=True)
class Reply:
    body: bytes
    url: str
    """After redirects."""
    content_type: str


class Client:
    """Not for sharing between threads."""

    def __init__(self, source: Source, settings: CollectSettings, cache: Path, report: Callable[[str], None]) -> None:
        self.settings, self.report = settings, report
        self.folder = cache / f"v{FORMAT}"
        self.transport = Transport(source, settings, cache / WAITS, report)
        self.recent = time.time() - settings.recheck_days * 86400
        """Files and object records checked since then are not asked for again."""
        self.crawl_start = time.time()
        """Nor are listings checked since then."""

    def close(self) -> None:
        self.transport.session.close()

    def json[T](
        self, url: str, parse: Callable[[Any], T], params: Mapping[str, Any] | None = None, **options: Any
    ) -> T:
        def decode(reply: Reply) -> T:
            value = json.loads(refuse_page(reply.body, url))
            if isinstance(value, dict) and (error := value.get("error")):
                refusal = re.search("rate.?limit|api_key|maxlag|blocked", str(error), re.IGNORECASE)
                raise (Blocked if refusal else Failed)(f"{origin(url)} answered {str(error)[:200]}")
            return parse(value)

        return self.reply(url, decode, params, **options)

    def reply[T](
        self,
        url: str,
        parse: Callable[[Reply], T],
        params: Mapping[str, Any] | None = None,
        *,
        key: Key | None = None,
        lasting: bool = False,
    ) -> T:
        """What `parse` makes of a reply. The reply is kept only if it parses."""
        if params:
            url += ("&" if "?" in url else "?") + urlencode(params)
        with self._entry(url) as (path, known):

            def ask() -> tuple[bytes, dict[str, Any]]:
                with self.transport.open(url, _if_changed(known), key) as response:
                    if response.status_code == 304 and known:
                        return path.read_bytes(), known
                    body = b"".join(self.transport.body(response, "max_reply_mb"))
                    about = json.dumps(_about(response)).encode()
                    return (key.hide(body), json.loads(key.hide(about))) if key else (body, json.loads(about))

            fresh = known.get("checked", 0) > (self.recent if lasting else self.crawl_start)
            body, about = (path.read_bytes(), known) if fresh else self.transport.retrying(url, ask)
            try:
                value = parse(Reply(body, about["url"], about["type"]))
            except MALFORMED as error:
                raise Failed(f"{origin(url)} sent a reply of an unexpected form ({error!r:.100})") from None
            if not fresh:
                with atomic(path) as partial:
                    partial.write_bytes(body)
                _remember(path, about)
            return value

    def has(self, url: str, version: str = "") -> bool:
        return self._path(url, version).exists()

    def picture(self, url: str, version: str = "") -> Path:
        return self.file(url, lambda part: verify(part, self.settings), "max_image_mb", version)

    def file(self, url: str, check: Callable[[Path], object], limit: str, version: str = "") -> Path:
        """A download that `check` accepts. `limit` names the setting that bounds its size."""
        with self._entry(url, version) as (path, known):
            if not known or (known["checked"] <= self.recent and _if_changed(known)):
                self.transport.retrying(url, lambda: self._download(url, path, known, check, limit))
            return path

    def _download(
        self, url: str, path: Path, known: dict[str, Any], check: Callable[[Path], object], limit: str
    ) -> None:
        part = path.with_name(f"{path.name}-part")
        headers, have = {"Accept-Encoding": "identity"}, 0
        begun, measured = _recall(part), False
        if validator := (begun.get("modified") if begun.get("etag", "")[:2] in ("", "W/") else begun["etag"]):
            have = part.stat().st_size
        headers |= {"Range": f"bytes={have}-", "If-Range": str(validator)} if have else _if_changed(known)
        try:
            with self.transport.open(url, headers) as response:
                if response.status_code == 304 and known:
                    return _remember(path, known)
                if response.status_code == 200:
                    have, begun = 0, _about(response)
                    part.write_bytes(b"")
                    _remember(part, begun)
                elif not (have and response.headers.get("Content-Range", "").startswith(f"bytes {have}-")):
                    part.unlink(missing_ok=True)
                    raise Transient(f"answered HTTP {response.status_code} without the bytes we asked for")
                measured = not have and "Content-Length" in response.headers
                with part.open("ab", buffering=0) as file:
                    file.writelines(self.transport.body(response, limit, have))
            with part.open("rb") as file:
                refuse_page(file.read(1024), url)
            check(part)
        except (Unusable, Blocked) as error:
            part.unlink(missing_ok=True)
            if isinstance(error, BadCopy) and not measured:  # Otherwise it came whole, and is damaged at its source.
                raise Transient(f"sent a bad file: {error}") from None
            raise
        part.replace(path)
        _remember(path, begun)
        part.with_suffix(".json").unlink()

    def _path(self, url: str, version: str) -> Path:
        name = hashlib.sha256(json.dumps([url, version]).encode()).hexdigest()[:32]
        return self.folder / "downloads" / name[:2] / name

    @contextmanager
    def _entry(self, url: str, version: str = "") -> Iterator[tuple[Path, dict[str, Any]]]:
        path = self._path(url, version)
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            yield path, _recall(path)


def refuse_page(body: bytes, url: str) -> bytes:
    """Firewalls answer with HTML, often under status 200."""
    if re.match(rb"(\xef\xbb\xbf)?\s*<", body) and not re.match(rb"(\s*<[?!][^>]*>)*\s*<svg", body):
        raise Blocked(f"{origin(url)} sent a web page in place of the data, which is how services block clients")
    return body


def _about(response: requests.Response) -> dict[str, str]:
    names = {"etag": "ETag", "modified": "Last-Modified", "type": "Content-Type"}
    return {"url": response.url} | {name: response.headers.get(header, "") for name, header in names.items()}


def _if_changed(about: Mapping[str, Any]) -> dict[str, str]:
    names = {"If-None-Match": "etag", "If-Modified-Since": "modified"}
    return {header: about[name] for header, name in names.items() if about.get(name)}


def _remember(path: Path, about: Mapping[str, Any]) -> None:
    write_json(path.with_suffix(".json"), {**about, "checked": time.time()})


def _recall(path: Path) -> dict[str, Any]:
    return read_json(path.with_suffix(".json")) if path.exists() and path.with_suffix(".json").exists() else {}
