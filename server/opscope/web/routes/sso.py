"""Single sign-on by OpenID Connect: the authorization code flow, with PKCE, a state and a nonce."""

import contextlib
import functools
import logging
import secrets
from collections.abc import Iterator

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import Connection

from opscope.library.access import attempts, keys, presence, sessions, tickets, users
from opscope.library.access.errors import Forbidden
from opscope.settings import ServeSettings
from opscope.web import cookies
from opscope.web.access import admission
from opscope.web.access.provider import Provider
from opscope.web.context import TheAccounts, TheSite, address_of
from opscope.web.pages import destination

router = APIRouter(prefix="/sign-in/sso", include_in_schema=False)
_log = logging.getLogger(__name__)
_kept = functools.cache(Provider)


class _Flow(msgspec.Struct):
    """A sign-on under way. The browser that began it has its ticket as a cookie."""

    state: str
    nonce: str
    verifier: str
    callback: str
    destination: str
    limits: attempts.Limits = msgspec.field(default_factory=dict)  # what it was counted against


@router.get("")
async def begin(request: Request, site: TheSite, accounts: TheAccounts) -> Response:
    provider, browser = _provider(site.settings), cookies.browser_of(request)
    known = await accounts.read(tickets.is_valid, "browser", browser)
    limits = attempts.on_known_browser(browser) if known else attempts.on_single_sign_on(address_of(request))
    await accounts.read(attempts.check, limits)
    root = site.settings.public_url or f"{request.scope['scheme']}://{request.headers['host']}"
    callback = f"{root}{router.prefix}/callback"
    flow = _Flow(
        keys.new_secret(), keys.new_secret(), keys.new_secret(), callback, destination(request), limits
    )

    def note(connection: Connection) -> str:
        attempts.count(connection, limits)
        return tickets.issue(connection, "sso", msgspec.json.encode(flow).decode())

    ticket = await accounts.write(note)
    with _asking_provider():
        address = await provider.address(callback, flow.state, flow.nonce, flow.verifier)
    response = RedirectResponse(address, 302)
    cookies.put(request, response, cookies.SSO, ticket, tickets.LIFE["sso"])
    return response


@router.get("/callback")
async def finish(
    request: Request, site: TheSite, accounts: TheAccounts, state: str = "", code: str = "", error: str = ""
) -> Response:
    provider, ticket = _provider(site.settings), request.cookies.get(cookies.SSO, "")
    valid = await accounts.read(tickets.is_valid, "sso", ticket)
    note = await accounts.write(tickets.redeem, "sso", ticket) if valid else None
    flow = msgspec.json.decode(note, type=_Flow) if note else None
    if flow and error:
        raise Forbidden(f"The sign-on provider refused: {error[:100]}.")
    if not (flow and code and secrets.compare_digest(keys.digest(state), keys.digest(flow.state))):
        raise Forbidden(
            "This sign-on has expired, or began in another browser or tab. Sign in again.", "sign-on-expired"
        )
    with _asking_provider():
        claims = await provider.claims(flow.callback, code, flow.nonce, flow.verifier)
    identity = keys.digest(claims["iss"], claims["sub"])

    def sign_in(connection: Connection) -> sessions.Entered:
        account = users.of_identity(connection, identity)
        admission.check(claims, site.settings.oidc_domains, has_account=account is not None)
        account = account or users.add_identity(connection, identity, admission.wished_name(claims))
        if account.disabled:
            raise Forbidden(*users.DISABLED)
        attempts.refund(connection, flow.limits)
        presence.renew(connection, account.name)
        return sessions.start(connection, account, sessions.BY_SINGLE_SIGN_ON, cookies.browser_of(request))

    entered = await accounts.write(sign_in)
    _log.info("signed in by single sign-on", extra={"account": entered.account.name})
    response = RedirectResponse(flow.destination, 302)
    cookies.put_session(request, response, entered)
    cookies.drop(request, response, cookies.SSO)
    return response


@contextlib.contextmanager
def _asking_provider() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # of Authlib, its HTTP client, JOSE or JSON: the provider chooses which
        _log.warning("single sign-on failed: %s: %s", type(error).__name__, error)
        detail = "The sign-on provider did not answer, or its answer was refused. The server's log says why."
        raise HTTPException(502, detail) from error


def _provider(settings: ServeSettings) -> Provider:
    if not settings.oidc_issuer:
        raise HTTPException(404, "This server has no single sign-on.")
    return _kept(
        settings.oidc_issuer, settings.oidc_client_id, settings.oidc_client_secret.get_secret_value()
    )
