"""Takes the server's port."""

import errno
import ipaddress
import os
import socket
from urllib.parse import urlsplit

import click

from opscope import urls
from opscope.settings import ServeSettings

_MOST_PORTS_TRIED = 50


def address_of(settings: ServeSettings) -> str:
    try:
        found = socket.getaddrinfo(settings.host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError) as error:
        raise click.UsageError(f"--host {settings.host!r} is neither an address nor a known name") from error
    return str(min(found)[4][0])  # IPv4 first


def decided(settings: ServeSettings, address: str, has_accounts: bool = False) -> ServeSettings:
    """With `auth` set. Unless told otherwise, sign-in is required wherever there may be others."""
    if settings.auth is not None:
        return settings
    reachable_at = [address, urlsplit(settings.public_url).hostname or address]
    for_a_team = has_accounts or settings.oidc_issuer or settings.trusted_proxies
    alone = all(map(urls.is_loopback, reachable_at)) and not for_a_team
    return settings.model_copy(update={"auth": not alone})


def on(address: str, settings: ServeSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    tries = 1 if "port" in settings.model_fields_set else _MOST_PORTS_TRIED
    for port in range(settings.port, settings.port + tries):
        try:
            listener = socket.create_server((address, port), family=family)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                continue
            cause = os.strerror(error.errno or 0).lower()
            raise click.ClickException(f"cannot listen on {address}, port {port}: {cause}") from error
        # asyncio leaves this off for a socket made here, and each answer would wait for a delayed ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    raise click.ClickException(f"port {settings.port} is in use; choose another with --port (0 takes any)")


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
