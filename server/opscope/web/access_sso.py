"""Single sign-on by OpenID Connect: the authorization code flow, with PKCE, a state and a nonce."""

import contextlib
import functools
import logging
import secrets
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import Connection

from opscope.library.access import attempts, keys, sessions, tickets, users
from opscope.library.access.errors import Forbidden
from opscope.settings import ServeSettings
from opscope.web import access_cookies as cookies
from opscope.web.context import TheAccounts, TheSite, address_of
from opscope.web.pages import destination

router = APIRouter(prefix="/sign-in/sso", include_in_schema=False)
_log = logging.getLogger(__name__)
_TIMEOUT_SECONDS = 15


class _Flow(msgspec.Struct):
    """A sign-on under way. The browser that began it has its ticket as a cookie."""

    state: str
    nonce: str
    verifier: str
    callback: str
    destination: str


@router.get("")
async def begin(request: Request, site: TheSite, accounts: TheAccounts) -> Response:
    provider, limits = _provider(site.settings), attempts.on_single_sign_on(address_of(request))
    await accounts.read(attempts.check, limits)
    root = site.settings.public_url or f"{request.scope['scheme']}://{request.headers['host']}"
    callback = f"{root}{router.prefix}/callback"
    flow = _Flow(keys.new_secret(), keys.new_secret(), keys.new_secret(), callback, destination(request))

    def note(connection: Connection) -> str:
        attempts.count(connection, limits)
        return tickets.issue(connection, "sso", msgspec.json.encode(flow).decode())

    ticket = await accounts.write(note)
    with _asking_provider():
        await _metadata(provider, site.settings)
        asked = await provider.create_authorization_url(
            callback, state=flow.state, nonce=flow.nonce, code_verifier=flow.verifier
        )
    response = RedirectResponse(asked["url"], 302)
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
        raise Forbidden("This sign-on has expired, or began in another browser or tab. Sign in again.")
    with _asking_provider():
        claims = await _claims(provider, await _metadata(provider, site.settings), flow, code)
    name = wished_name(claims, site.settings.oidc_domains)

    def sign_in(connection: Connection) -> tuple[str, str]:
        account = users.of_identity(connection, claims["iss"], claims["sub"], name)
        if account.disabled:
            raise Forbidden("This account is disabled.")
        return account.name, sessions.start(connection, account.name, sessions.BY_SINGLE_SIGN_ON)

    name, secret = await accounts.write(sign_in)
    _log.info("signed in by single sign-on", extra={"account": name})
    response = RedirectResponse(flow.destination, 302)
    cookies.put(request, response, cookies.SESSION, secret, sessions.BY_SINGLE_SIGN_ON)
    cookies.drop(request, response, cookies.SSO)
    return response


def wished_name(claims: Mapping[str, Any], domains: tuple[str, ...]) -> str:
    """Only a verified address gives a name with an @, since people add members by name."""
    email = str(claims.get("email") or "")
    # Some letters outside ASCII have an ASCII one as their lower case.
    verified = claims.get("email_verified") in (True, "true") and "@" in email and email.isascii()
    admitted = [domain.lower().removeprefix("@") for domain in domains]
    if domains and not (verified and email.rpartition("@")[2].lower() in admitted):
        raise Forbidden("This server admits only verified e-mail addresses of its own domains.")
    if verified:
        return email
    return str(claims.get("preferred_username") or email or claims["sub"]).partition("@")[0]


async def _metadata(provider: Any, settings: ServeSettings) -> Mapping[str, Any]:
    metadata: Mapping[str, Any] = await provider.load_server_metadata()
    if metadata["issuer"].rstrip("/") != settings.oidc_issuer.rstrip("/"):
        raise ValueError(f"it calls itself {metadata['issuer']}, which is not --oidc-issuer")
    return metadata


async def _claims(provider: Any, metadata: Mapping[str, Any], flow: _Flow, code: str) -> dict[str, Any]:
    token = await provider.fetch_access_token(flow.callback, code=code, code_verifier=flow.verifier)
    expected = {"iss": {"values": [metadata["issuer"]]}, "aud": {"values": [provider.client_id]}}
    if "id_token" not in token:
        raise ValueError("it sent no ID token")
    claims = dict(await provider.parse_id_token(token, flow.nonce, expected))
    if "email" not in claims and metadata.get("userinfo_endpoint"):
        more = await provider.userinfo(token=token)
        if more.get("sub") == claims["sub"]:
            return dict(more) | claims
    return claims


@contextlib.contextmanager
def _asking_provider() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # of Authlib, its HTTP client, JOSE or JSON: the provider chooses which
        _log.warning("single sign-on failed: %s: %s", type(error).__name__, error)
        detail = "The sign-on provider did not answer, or its answer was refused. The server's log says why."
        raise HTTPException(502, detail) from error


def _provider(settings: ServeSettings) -> Any:
    if not settings.oidc_issuer:
        raise HTTPException(404, "This server has no single sign-on.")
    return _client(
        settings.oidc_issuer, settings.oidc_client_id, settings.oidc_client_secret.get_secret_value()
    )


@functools.cache  # it keeps the provider's metadata and keys
def _client(issuer: str, client_id: str, secret: str) -> Any:
    from authlib.deprecate import AuthlibDeprecationWarning  # slow to import, and most servers never need it

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AuthlibDeprecationWarning)  # about its choice of HTTP client
        from authlib.integrations.starlette_client import OAuth

    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret or None,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid profile email",
            "code_challenge_method": "S256",
            "timeout": _TIMEOUT_SECONDS,
        },
    )
