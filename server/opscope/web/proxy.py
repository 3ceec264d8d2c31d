"""Serving behind a reverse proxy: the path prefix, and whose forwarded headers count."""

from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from opscope.settings import ServeSettings


def behind_proxy(app: ASGIApp, settings: ServeSettings) -> ASGIApp:
    wrapped: Any = (
        _Prefixed(app, settings.prefix) if settings.prefix else app
    )  # uvicorn has its own ASGI types
    if settings.trusted_proxies:
        wrapped = ProxyHeadersMiddleware(wrapped, [str(network) for network in settings.trusted_proxies])
    outermost: ASGIApp = wrapped
    return outermost


class _Prefixed:
    """Takes paths with the prefix or without: some proxies strip it, and probes never know of it."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, raw_path, prefix = scope["path"], scope["raw_path"], self._prefix
        if path == prefix:
            path, raw_path = f"{path}/", raw_path + b"/"
        elif not path.startswith(f"{prefix}/"):
            path, raw_path = prefix + path, prefix.encode() + raw_path
        await self._app({**scope, "root_path": prefix, "path": path, "raw_path": raw_path}, receive, send)
