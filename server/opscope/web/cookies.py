"""How secrets travel: the cookies, and the Authorization header."""

from datetime import timedelta

from fastapi import Request, Response

from opscope.library.access import tickets, tokens
from opscope.library.access.identify import Proof
from opscope.library.access.sessions import Entered
from opscope.web.context import site_of

SESSION, SHARES, SSO, _BROWSER = "opscope_session", "opscope_shares", "opscope_sso", "opscope_browser"
_MOST_SHARES = 20


def proof_of(request: Request) -> Proof:
    """Another kind of Authorization is ignored, since a proxy may add its own."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    token = secret.strip() if scheme.lower() == "bearer" and secret.strip().startswith(tokens.PREFIX) else ""
    held = [secret for secret in request.cookies.get(SHARES, "").split(".")[:_MOST_SHARES] if secret]
    return Proof(token, request.cookies.get(SESSION, ""), held)


def browser_of(request: Request) -> str:
    return request.cookies.get(_BROWSER, "")


def put_session(request: Request, response: Response, entered: Entered) -> None:
    put(request, response, SESSION, entered.secret, entered.life)
    put(request, response, _BROWSER, entered.browser, tickets.LIFE["browser"])


def remember_share(request: Request, response: Response, secret: str) -> None:
    older = [other for other in proof_of(request).shares if other != secret]
    put(request, response, SHARES, ".".join([secret, *older][:_MOST_SHARES]), None)


def put(request: Request, response: Response, name: str, value: str, life: timedelta | None) -> None:
    """Without a `life`, it lasts until the browser closes."""
    response.headers["Cache-Control"] = "no-store"
    response.set_cookie(
        name,
        value,
        max_age=None if life is None else int(life.total_seconds()),
        path=site_of(request).settings.prefix or "/",
        secure=_is_https(request),
        httponly=True,
        samesite="lax",  # strict would sign out whoever follows a colleague's link from another site
    )


def drop(request: Request, response: Response, name: str) -> None:
    put(request, response, name, "", timedelta(0))


def _is_https(request: Request) -> bool:
    """As the browser sees it, which a proxy may not pass on."""
    if origin := request.headers.get("origin"):
        return origin.startswith("https:")
    return request.scope["scheme"] == "https" or site_of(request).settings.public_url.startswith("https:")
