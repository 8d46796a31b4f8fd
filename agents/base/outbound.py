"""Requests to addresses that tenants supply. Unless the installation allows it, they reach only the public internet."""

import ipaddress
import socket
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.conf import settings

from agents.errors import Invalid

if TYPE_CHECKING:
    import httpx2

PRIVATE = "It may not lead to a private address, unless the installation sets RECALLERY_ALLOW_PRIVATE_URLS."
# These carry an IPv4 address in their last bits.
EMBEDDING = [ipaddress.ip_network(network) for network in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]
# Whatever else a client library takes from the server's environment stays here.
SENT_HEADERS = ("host", "accept", "accept-encoding", "authorization", "content-length", "content-type", "user-agent")


def is_public(address: str) -> bool:
    found: Any = ipaddress.ip_address(address.partition("%")[0])
    if found.version == 6 and any(found in network for network in EMBEDDING):
        found = ipaddress.IPv4Address(int(found) & 0xFFFFFFFF)
    is_tunnel = found.version == 6 and (found.sixtofour or found.teredo or found.is_site_local)
    return found.is_global and not (found.is_multicast or found.is_reserved or is_tunnel)


def check_url(url: str, field: str) -> str:
    """What can be told without asking DNS, whose answer counts only at the moment of connecting."""
    try:
        parts = urlsplit(url)
        host, _ = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host = ""
    if (
        not host
        or parts.scheme not in ("http", "https")
        or "@" in parts.netloc
        or not url.isprintable()
        or " " in url
        or len(url) > 2_000
    ):
        raise Invalid("Must be an http or https URL with no password in it.", field=field)
    literal: list[str] = []
    with suppress(OSError):
        literal = _addresses(host, socket.AI_NUMERICHOST)
    is_local = f".{host.rstrip('.')}".endswith(".localhost") or not all(map(is_public, literal))
    if is_local and not settings.ALLOW_PRIVATE_URLS:
        raise Invalid(PRIVATE, field=field)
    return url


def _addresses(host: str, flags: int = 0) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)]


def guarded_client(timeout: float) -> "httpx2.Client":
    import httpx2

    class Guard(httpx2.HTTPTransport):
        def handle_request(self, request: httpx2.Request) -> httpx2.Response:
            headers = {
                name: value
                for name, value in request.headers.items()
                if name.startswith("webhook-") or name in SENT_HEADERS
            }
            url, host = request.url, request.url.raw_host.decode()
            if not settings.ALLOW_PRIVATE_URLS:
                try:
                    addresses = _addresses(host)
                except OSError:
                    raise httpx2.ConnectError("The name was not found.") from None
                if not all(map(is_public, addresses)):
                    raise httpx2.ConnectError(PRIVATE)
                url = url.copy_with(host=addresses[0])  # the one that was checked, so that DNS cannot change its mind
            extensions = dict(request.extensions) | {"sni_hostname": host}
            return super().handle_request(
                httpx2.Request(request.method, url, headers=headers, stream=request.stream, extensions=extensions)
            )

    return httpx2.Client(
        transport=Guard(), timeout=timeout, trust_env=False, follow_redirects=settings.ALLOW_PRIVATE_URLS
    )
