"""What is checked on every request, and added to every answer."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opscope.settings import ServeSettings
from opscope.web.problems import problem

_POLICY = (
    "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' data: blob:; connect-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Guards:
    """Keeps other sites' pages, open in the user's browser, from using the server."""

    def __init__(self, app: ASGIApp, settings: ServeSettings) -> None:
        self._app = app
        self._allowed = {host_name(host) for host in (*settings.allowed_hosts, settings.host)} - {""}
        self._public_name = host_name(settings.public_url) or None
        self._public_origin = settings.public_origin or None
        # Probes come under whatever name their platform gives a replica.
        self._probes = [settings.prefix + path for path in ("/healthz", "/readyz") if settings.auth]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        refusal = (
            scope["type"] == "http"
            and scope["path"] not in self._probes
            and self._refusal(Headers(scope=scope))
        )
        await (problem(403, refusal) if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, headers: Headers) -> str | None:
        host = headers.get("host", "")
        name = host_name(host)
        # DNS rebinding needs a name that a stranger controls, so an address is safe, and so is any port.
        if not (
            name in self._allowed
            or name in ("localhost", self._public_name)
            or name.endswith(".localhost")
            or _address(name)
        ):
            return (
                f"This server does not answer to the host name {name!r}. "
                "If the name is yours, add it to --allowed-hosts (OPSCOPE_ALLOWED_HOSTS)."
            )
        origin = headers.get("origin")
        if (
            origin is not None
            and origin != self._public_origin
            and origin.lower().partition("://")[2] != host.lower()
        ):
            # A proxy may pass on another Host than the one that the browser used.
            proxied = host_name(origin) != name and host_name(origin) in self._allowed
            if not proxied:
                return f"Requests from pages of another origin ({origin}) are refused."
        # An image or a script is requested without an Origin. Only following a link may come from elsewhere.
        elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if elsewhere and headers.get("sec-fetch-mode") != "navigate":
            return "Requests from pages of another origin are refused."
        return None


class Compression:
    """Gzip for text that crosses a network. On loopback it would cost more time than it saves."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._compressed = GZipMiddleware(app, minimum_size=1400, compresslevel=4)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        remote = scope.get("client") and not is_loopback(scope["client"][0])
        worthwhile = remote and not scope["path"].endswith(("/file", ".woff2"))
        await (self._compressed if worthwhile else self._app)(scope, receive, send)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return bool(address and (getattr(address, "ipv4_mapped", None) or address).is_loopback)


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def host_name(text: str) -> str:
    """Of a Host header, an origin or a URL; empty if it has none."""
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
    except ValueError:
        return ""
    return "" if "@" in parts.netloc else (parts.hostname or "").removesuffix(".")
