"""Keeps a server that has no sign-in, and was not told so, to the one person who started it."""

import asyncio
from time import monotonic

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from opscope import urls
from opscope.library.access import users
from opscope.library.library import Library
from opscope.pipeline import platform
from opscope.web import problems
from opscope.web.middleware import guards

CONNECTION = "connection"  # the key, in a scope's state, of a dict that lasts as long as the connection
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_WITHOUT_DATA = ("/static/", "/healthz", "/readyz")
_ACCOUNTS_SECONDS = 1  # for how long "it has no accounts" is believed
_ADVICE = "Start it with --auth to require sign-in, or with --no-auth to answer whoever reaches it."


class Alone:
    def __init__(self, app: ASGIApp, library: Library, host: str) -> None:
        self._app = app
        self._library = library
        self._own_names = {guards.host_name(host), "0.0.0.0", "::"}
        self._look_again = monotonic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            refusal = await self._refusal(request)
        except problems.EXPECTED as error:
            return await (await problems.answer(request, error))(scope, receive, send)
        return await (problems.problem(403, refusal) if refusal else self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> str | None:
        scope = request.scope
        if self._is_proxied(request):
            return f"This server has no sign-in, so it does not answer a proxy. {_ADVICE}"
        connection = scope["state"].get(CONNECTION, {})
        if not connection.get("own"):
            if not await asyncio.to_thread(platform.is_own_connection, scope["client"], scope["server"]):
                return f"This server has no sign-in, so it answers only the user who started it. {_ADVICE}"
            connection["own"] = True
        has_data = not scope["path"].removeprefix(scope.get("root_path", "")).startswith(_WITHOUT_DATA)
        if has_data and await self._has_accounts():
            return "This library now has accounts. Restart the server, and it will ask people to sign in."
        return None

    async def _has_accounts(self) -> bool:
        """A command, or another server on the same folder, can add the first one at any time."""
        if (asked := monotonic()) >= self._look_again:
            if await self._library.read(users.exist):
                return True
            self._look_again = asked + _ACCOUNTS_SECONDS
        return False

    def _is_proxied(self, request: Request) -> bool:
        headers = request.headers
        # An nginx that was given nothing but the address adds no header, and speaks like this.
        bare = request.scope["http_version"] == "1.0" and headers.get("connection") == "close"
        # Others add none either, but pass on a name or an address where the server does not listen.
        asked = guards.host_name(headers["host"])
        here = asked in self._own_names or urls.is_loopback(asked) or guards.is_loopback(asked)
        return bare or not here or any(name.startswith(_PROXY_HEADERS) for name in headers)
