"""Keeps a server that has no sign-in, and was not told so, to the one person who started it."""

import asyncio
import ipaddress
from urllib.parse import urlsplit

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from opscope import urls
from opscope.library.access import users
from opscope.library.library import Library
from opscope.pipeline import platform
from opscope.web import problems

CONNECTION = "connection"  # the key, in a scope's state, of a dict that lasts as long as the connection
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_WITHOUT_DATA = ("/static/", "/healthz", "/readyz")
_ADVICE = "Start it with --auth to require sign-in, or with --no-auth to answer whoever reaches it."


class Alone:
    def __init__(self, app: ASGIApp, library: Library) -> None:
        self._app = app
        self._library = library

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            refusal = await self._refusal(request)
        except problems.EXPECTED as error:
            return await (await problems.answer(request, error))(scope, receive, send)
        return await (problems.problem(403, refusal) if refusal else self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> str | None:
        scope = request.scope
        if _is_proxied(request):
            return f"This server has no sign-in, so it does not answer a proxy. {_ADVICE}"
        connection = scope["state"].get(CONNECTION, {})
        if not connection.get("own"):
            if not await asyncio.to_thread(platform.is_own_connection, scope["client"], scope["server"]):
                return f"This server has no sign-in, so it answers only the user who started it. {_ADVICE}"
            connection["own"] = True
        # A command, or another server on the same folder, can add the first account at any time.
        has_data = not scope["path"].removeprefix(scope.get("root_path", "")).startswith(_WITHOUT_DATA)
        if has_data and await self._library.read(users.exist):
            return "This library now has accounts. Restart the server, and it will ask people to sign in."
        return None


def _is_proxied(request: Request) -> bool:
    headers = request.headers
    # An nginx that was given nothing but the address adds no header, and speaks like this.
    bare = request.scope["http_version"] == "1.0" and headers.get("connection") == "close"
    return bare or any(name.startswith(_PROXY_HEADERS) for name in headers) or _is_remote(headers["host"])


def _is_remote(host: str) -> bool:
    """Whether the client asked for an address where the server does not listen."""
    try:
        address = ipaddress.ip_address(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
    return not (
        address.is_unspecified or urls.is_loopback(str(getattr(address, "ipv4_mapped", None) or address))
    )
