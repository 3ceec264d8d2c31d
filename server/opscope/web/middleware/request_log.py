"""Counts and logs each request, by its route's template: a path or a query may hold a secret."""

import logging
import secrets
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opscope.web.middleware import logs, metrics

_log = logging.getLogger("opscope.requests")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_UNLOGGED = {"/healthz", "/readyz", "/metrics", "/static"}  # unless they fail
_CLIENT_LEFT = 499  # as nginx has it


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        status = _CLIENT_LEFT
        request = secrets.token_hex(8)
        logs.request_id.set(request)  # never reset: uvicorn logs a crash in this task after the call ends
        scope.setdefault("state", {})

        async def receive_counted() -> Message:
            message = await receive()
            metrics.RECEIVED.inc(len(message.get("body", b"")))
            return message

        async def send_counted(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if status == 201 and (created := Headers(scope=message).get("location")):
                    scope["state"]["model"] = created.partition("/api/v1/models/")[2] or None
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request.encode())]
            else:
                metrics.SENT.inc(len(message.get("body", b"")))
            await send(message)

        try:
            with metrics.UNDER_WAY.track_inprogress():
                await self._app(scope, receive_counted, send_counted)
        except Exception:
            status = 500
            raise
        finally:
            _record(scope, status, time.perf_counter() - started)


def _record(scope: Scope, status: int, seconds: float) -> None:
    method = scope["method"] if scope["method"] in _METHODS else "other"
    route = _route(scope)
    metrics.REQUESTS.labels(method, route, status).inc()
    metrics.SECONDS.labels(method, route).observe(seconds)
    if not _log.isEnabledFor(logging.INFO) or (route in _UNLOGGED and status < 400):
        return
    model = scope.get("path_params", {}).get("model_id") or scope["state"].get("model")
    fields = {
        "method": method,
        "route": route,
        "status": status,
        "ms": round(seconds * 1000, 1),
        "client": scope["client"][0] if scope.get("client") else None,
        "account": scope["state"].get("account"),
        # Only an id that proved to be one: anything else is the client's own words.
        "model": model if status < 300 else None,
    }
    _log.info("request", extra={name: value for name, value in fields.items() if value is not None})


def _route(scope: Scope) -> str:
    if scope.get("root_path", "") != scope.get("app_root_path", scope.get("root_path", "")):
        return "/static"  # the one mount
    return str(getattr(scope.get("route"), "path", "other"))
