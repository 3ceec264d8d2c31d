"""Serving behind a reverse proxy: the public URL, and whose forwarded headers count."""

from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import URL, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from opscope.settings import ServeSettings


def behind_proxy(app: ASGIApp, settings: ServeSettings) -> ASGIApp:
    if settings.public_url:
        app = _AtPublicUrl(app, settings.public_origin, settings.prefix)
    if settings.trusted_proxies:
        trusting: Any = ProxyHeadersMiddleware  # uvicorn has its own ASGI types
        app = trusting(app, [str(network) for network in settings.trusted_proxies])
    return app


class _AtPublicUrl:
    """Takes paths with the prefix or without: some proxies strip it, and probes never know of it."""

    def __init__(self, app: ASGIApp, origin: str, prefix: str) -> None:
        self._app = app
        self._origin = origin
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, raw_path, prefix = scope["path"], scope["raw_path"], self._prefix
        if path == prefix:
            path, raw_path = f"{path}/", raw_path + b"/"
        elif not path.startswith(f"{prefix}/"):
            path, raw_path = prefix + path, prefix.encode() + raw_path

        async def send_public(message: Message) -> None:
            # The router drops a closing slash by a redirect to the scheme and host that the proxy used.
            if message.get("status") == 307:
                headers = MutableHeaders(scope=message)
                target = urlsplit(headers["location"])
                if target.netloc == URL(scope=scope).netloc:
                    headers["location"] = self._origin + target._replace(scheme="", netloc="").geturl()
            await send(message)

        inner = {**scope, "root_path": prefix, "path": path, "raw_path": raw_path}
        await self._app(inner, receive, send_public)
