"""Which addresses a URL found in a reply may lead to, and a session that keeps to them."""

import ipaddress
import socket
import ssl
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import LocationParseError
from urllib3.util import create_urllib3_context, parse_url

from cldiff.collect.records import Unusable

TRANSLATED = ipaddress.ip_network("64:ff9b::/96")


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        nat64 = ipaddress.IPv4Address(int(address) % 2**32) if address in TRANSLATED else None
        address = address.ipv4_mapped or address.sixtofour or nat64 or address
    return address.is_global and not (address.is_multicast or address.is_reserved)


def origin(url: str) -> str:
    """The scheme, host and port. Anything but an http(s) URL is refused."""
    with suppress(LocationParseError):
        parts = parse_url(url)
        if parts.scheme in ("http", "https") and parts.host:
            return f"{parts.scheme}://{parts.netloc}"
    raise Unusable("not an http(s) URL")


def host_name(url: str) -> str:
    return (parse_url(origin(url)).host or "").strip("[]")


class Guard(HTTPAdapter):
    """Refuses a private address, unless its host is trusted."""

    def __init__(self, trusted: Collection[str], nonstrict: Collection[str]) -> None:
        super().__init__()
        self.trusted, self.nonstrict = ({host.lower() for host in hosts} for hosts in (trusted, nonstrict))
        self.nonstrict_context = create_urllib3_context()
        self.nonstrict_context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        pools = self.poolmanager.pool_classes_by_scheme
        self.poolmanager.pool_classes_by_scheme = {scheme: self._checking(pool) for scheme, pool in pools.items()}

    def check(self, host: str, address: str) -> None:
        if host not in self.trusted and not is_public(address):
            raise Unusable(f"{host} is a private address; list it in collect.private_hosts to allow it")

    def build_connection_pool_key_attributes(self, request: requests.PreparedRequest, *args: Any) -> Any:
        """A nonstrict host's issuer, dates and name are verified like any other's."""
        address, pool = super().build_connection_pool_key_attributes(request, *args)
        if address["scheme"] == "https" and address["host"] in self.nonstrict:
            pool["ssl_context"] = self.nonstrict_context
        return address, pool

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        host = host_name(request.url or "")
        with suppress(socket.gaierror, UnicodeError):  # The request fails by itself, unless a proxy knows the name.
            for *_, address in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM):
                self.check(host, str(address[0]))
        return super().send(request, *args, **kwargs)

    def _checking(self, pool: Any) -> Any:
        """A name can resolve differently the second time, so the peer is checked too, before a byte is sent."""
        guard = self

        class Connection(pool.ConnectionCls):
            def _new_conn(self) -> socket.socket:
                connection = super()._new_conn()
                try:
                    guard.check(self.host, connection.getpeername()[0])
                except Unusable:
                    connection.close()
                    raise
                return connection

        return type(pool.__name__, (pool,), {"ConnectionCls": Connection})


class Session(requests.Session):
    def __init__(self, trusted: Collection[str], nonstrict: Collection[str] = ()) -> None:
        super().__init__()
        self.auth = lambda request: request  # Otherwise ~/.netrc would go to whatever host a reply names.
        for scheme in ("http://", "https://"):
            self.mount(scheme, Guard(trusted, nonstrict))

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Redirects are left to the caller, since requests would read their bodies without a limit."""
