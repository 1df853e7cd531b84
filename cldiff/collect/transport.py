"""One polite request: who we say we are, whose turn it is, redirects, robots.txt, and what each status means."""

import json
import math
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from protego import Protego

from cldiff.collect.addresses import Session, host_name, origin
from cldiff.collect.keys import Key
from cldiff.collect.pacing import Pacer
from cldiff.collect.records import Blocked, Failed, Missing, OverLimit, Throttled, Unusable
from cldiff.collect.settings import CollectSettings, Source, urls

NAME = "CLDiff"
REDIRECTS = 8
COMMONS_RATE = 25e6 / 8
"""Bytes a second that Wikimedia's robot policy allows."""
SLOWEST = 10_000
"""Bytes a second. A body that trickles in more slowly, past the time-out, counts as stalled."""
STRICT_CHECKS = range(78, 95)
"""OpenSSL's codes for the faults in a certificate's form that it minds only in its strict mode."""


class Transient(Failed):
    """A failure that is worth another try."""

    def __init__(self, text: str, wait: float = 0, throttled: bool = False) -> None:
        super().__init__(text)
        self.wait, self.throttled = wait, throttled


class Transport:
    def __init__(self, source: Source, settings: CollectSettings, folder: Path, report: Callable[[str], None]) -> None:
        self.settings = settings
        self.host = ""
        """The one last asked, which after a redirect is not the one in the URL."""
        self.pacer = Pacer(folder, settings.longest_wait, report)
        self.robots: dict[str, Protego] | None = {} if source.kind == "gallery" else None
        self.fastest = COMMONS_RATE if source.kind == "wikimedia" else math.inf
        self.guards_each_item = source.kind == "iiif"  # There a login may guard one image and leave the next open.
        self.session = Session([*settings.private_hosts, *map(host_name, urls(source))], settings.nonstrict_hosts)
        about = "; ".join(filter(None, ["collects paintings for super-resolution research", settings.contact]))
        self.session.headers["User-Agent"] = f"{NAME}/{version('cldiff')} ({about}) requests/{requests.__version__}"

    def retrying[T](self, url: str, attempt: Callable[[], T]) -> T:
        """Call `attempt` until it works or the retries are spent. The failing host rests after each failure."""
        for count in range(self.settings.retries + 1):
            self.host = origin(url)
            try:
                return attempt()
            except Transient as error:
                failure = error
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                failure = self._broken(error)
            backoff = min(4 * self.settings.gap * 2**count, self.settings.longest_wait)
            self.pacer.hold(self.host, max(failure.wait, backoff if count < self.settings.retries else 0))
        wait = f", and asks us to wait {failure.wait:.0f} s" if failure.wait else ""
        raise (Throttled if failure.throttled else Failed)(f"{self.host} {failure}{wait}")

    def open(
        self, url: str, headers: Mapping[str, str], key: Key | None = None, obey: bool = True
    ) -> requests.Response:
        """The reply at the end of any redirects, with its body unread. A key goes to the first host alone."""
        first = origin(url)
        for hop in range(REDIRECTS):
            delay = self._robots_delay(url) if obey else 0
            self.host = origin(url)
            self.pacer.take_turn(self.host, max(self.settings.gap, delay))
            secret = {key.header: key.value} if key and key.header and self.host == first else {}
            params = {key.parameter: key.value} if key and key.parameter and not hop else None
            response = self.session.get(
                url, params=params, headers={**headers, **secret}, stream=True, timeout=self.settings.timeout
            )
            if response.status_code in (200, 204, 206, 304, 416):
                return response
            with response:
                if not response.is_redirect:
                    raise self._failure(response, key)
            try:
                url = urljoin(url, response.headers["Location"].encode("latin-1").decode(errors="replace"))
            except ValueError:
                raise Unusable("redirected to a malformed URL") from None
            if "captcha" in urlsplit(url).path.lower():
                raise Blocked(f"{self.host} sent us to a CAPTCHA")
            if key and key.value in url and origin(url) != first:
                raise Failed(f"{self.host} redirected the API key to another host")
        raise Unusable("too many redirects")

    def body(self, response: requests.Response, limit: str, have: int = 0) -> Iterator[bytes]:
        """The decoded body, refused as soon as it is known to pass the setting named `limit`."""
        megabytes = getattr(self.settings, limit)
        stated = re.fullmatch(r"\d{1,18}", response.headers.get("Content-Length", ""))
        expected, size, start = int(stated[0]) if stated else 0, 0, time.monotonic()
        while have + max(size, expected) <= megabytes * 1e6:
            if not (chunk := response.raw.read1(1 << 18, decode_content=True)):
                return
            if self.pacer.stopped.is_set():
                raise InterruptedError
            size += len(chunk)
            yield chunk
            time.sleep(max(0, start + size / self.fastest - time.monotonic()))
            if time.monotonic() - start > self.settings.timeout + size / SLOWEST:
                raise Transient("stalled")
        raise OverLimit(f"larger than collect.{limit} ({megabytes:g} MB)")

    def _failure(self, response: requests.Response, key: Key | None) -> Exception:
        status = response.status_code
        answer = f"HTTP {status}{_explanation(response, key)}"
        challenged = "cf-mitigated" in response.headers
        if status in (401, 403) and self.guards_each_item and not challenged:
            if status == 401:
                return Unusable(f"needs a login: {self.host} answered {answer}")
            return Failed(f"{self.host} refused us with {answer}")
        if status in (401, 403, 451) or challenged:
            return Blocked(f"{self.host} refused us with {answer}")
        if status in (408, 429) or (status >= 500 and status != 501):
            wait = 0.0
            with suppress(urllib3.exceptions.InvalidHeader):
                wait = urllib3.Retry().get_retry_after(response.raw) or 0
            return Transient(f"answered {answer}", wait, throttled=status == 429)
        return Missing(f"{self.host} answered {answer}")

    def _broken(self, error: BaseException) -> Transient:
        """Says only the deepest cause, since the others quote the URL with any key in it."""
        while (cause := error.__cause__ or error.__context__) and not isinstance(cause, Unusable):
            error = cause
        if not isinstance(error, ssl.SSLCertVerificationError):
            return Transient(f"gave no whole answer ({getattr(error, 'strerror', None) or type(error).__name__})")
        advice = "Verification is never turned off"
        if error.verify_code in STRICT_CHECKS:
            advice += ", but this is a strict check of its form: list the host in collect.nonstrict_hosts to waive it"
        raise Blocked(
            f"{self.host} has a certificate that fails verification ({error.verify_message}). {advice}"
        ) from None

    def _robots_delay(self, url: str) -> float:
        if self.robots is None:
            return 0
        site = origin(url)
        if site not in self.robots:
            text = b""
            with suppress(Unusable), self.open(f"{site}/robots.txt", {}, obey=False) as response:
                text = b"".join(self.body(response, "max_reply_mb"))
            self.robots[site] = Protego.parse(text.decode("utf-8-sig", errors="replace"))
        if not self.robots[site].can_fetch(url, NAME):
            raise Unusable(f"forbidden by {site}/robots.txt")
        return self.robots[site].crawl_delay(NAME) or 0


def _explanation(response: requests.Response, key: Key | None) -> str:
    """What a service says of its error, if it says so in a little JSON."""
    with suppress(ValueError, RecursionError, urllib3.exceptions.HTTPError):
        said = json.dumps(json.loads(response.raw.read1(4096, decode_content=True)), ensure_ascii=False)
        said = (key.hide if key else bytes)(said.encode()).decode()
        return f" {said:.200}" if said != "{}" else ""
    return ""
