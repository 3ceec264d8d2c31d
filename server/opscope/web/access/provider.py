"""Talks to an OpenID Connect provider."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from opscope.web.access.admission import spellings, verdict_on_address

_TIMEOUT_SECONDS = 15
_BASIC, _POST = "client_secret_basic", "client_secret_post"
_CLIENT_REFUSED = ("invalid_client", "unauthorized_client")  # the second is Keycloak's
_ABOUT_ADDRESS = ("email", "email_verified", "xms_edov")
_log = logging.getLogger(__name__)


class Provider:
    """It keeps the provider's metadata and keys. `options` go to the HTTP client."""

    def __init__(self, issuer: str, client_id: str, secret: str, **options: Any) -> None:
        from authlib.deprecate import AuthlibDeprecationWarning  # slow, and most servers never need it

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AuthlibDeprecationWarning)  # about its choice of HTTP client
            from authlib.integrations.starlette_client import OAuth

        self._issuer, self._client_id, self._secret = issuer.rstrip("/"), client_id, secret
        self._accepted: Mapping[str, Any] | None = None  # the credentials that last worked
        self._client = OAuth().register(
            "provider",
            client_id=client_id,
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid profile email",
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
                **options,
            },
        )

    async def address(self, callback: str, state: str, nonce: str, verifier: str) -> str:
        """Where the browser signs in."""
        await self._metadata()
        asked = await self._client.create_authorization_url(
            callback, state=state, nonce=nonce, code_verifier=verifier
        )
        return str(asked["url"])

    async def claims(self, callback: str, code: str, nonce: str, verifier: str) -> dict[str, Any]:
        """What the provider says of whoever brought the code."""
        metadata = await self._metadata()
        token = await self._token(metadata, callback, code=code, code_verifier=verifier)
        if "id_token" not in token:
            raise ValueError("it sent no ID token")
        expected = {"iss": {"values": spellings(metadata["issuer"])}, "aud": {"values": [self._client_id]}}
        claims: dict[str, Any] = dict(await self._client.parse_id_token(token, nonce, expected))
        claims["iss"] = metadata["issuer"]
        # Okta says only at userinfo whether an address is verified. Entra, known by its tenant, never does.
        complete = "email" in claims and (verdict_on_address(claims) is not None or "tid" in claims)
        if complete or not metadata.get("userinfo_endpoint"):
            return claims
        return _completed(claims, await self._userinfo(metadata["userinfo_endpoint"], token))

    async def _userinfo(self, address: str, token: Mapping[str, Any]) -> Mapping[str, Any]:
        """Empty where it is never to be had: AD FS refuses its own token, and Keycloak may sign its answer.

        An outage is raised instead, or a new account would keep a name without its domain.
        """
        answer = await self._client.get(address, token=token)
        signed = answer.headers.get("content-type", "").startswith("application/jwt")
        if signed or answer.status_code in (401, 403):
            cause = "signed" if signed else "refused"
            _log.warning("the provider's userinfo is %s, so only the ID token counts", cause)
            return {}
        return dict(answer.raise_for_status().json())

    async def _metadata(self) -> Mapping[str, Any]:
        metadata: Mapping[str, Any] = await self._client.load_server_metadata()
        if "{tenantid}" in metadata["issuer"]:
            raise ValueError("--oidc-issuer stands for every Entra tenant; put your tenant's id in it")
        if metadata["issuer"].rstrip("/") != self._issuer:
            raise ValueError(f"it calls itself {metadata['issuer']}, which is not --oidc-issuer")
        return metadata

    async def _token(self, metadata: Mapping[str, Any], callback: str, **grant: str) -> Mapping[str, Any]:
        """Metadata does not say which way a client was registered for, so a refused one tries the next."""
        from authlib.integrations.base_client import OAuthError

        ways = self._credentials(metadata.get("token_endpoint_auth_methods_supported") or [_BASIC])
        ways.sort(key=lambda way: way != self._accepted)
        while True:
            way = ways.pop(0)
            try:
                token: Mapping[str, Any] = await self._client.fetch_access_token(callback, **grant, **way)
            except OAuthError as error:
                if error.error not in _CLIENT_REFUSED or not ways:
                    raise
            else:
                self._accepted = way
                return token

    def _credentials(self, offered: Sequence[str]) -> list[dict[str, Any]]:
        """Each way to present them, the likeliest to be understood first."""
        in_form = {"auth": _no_header, "client_id": self._client_id}
        if not self._secret:
            return [in_form]
        plain = self._client_id, self._secret
        encoded = tuple(quote(part, safe="") for part in plain)
        post = [in_form | {"client_secret": self._secret}] if _POST in offered else []
        if post and _BASIC not in offered:
            return post
        if encoded == plain:
            return [{"auth": plain}, *post]
        # RFC 6749 has them encoded inside the header, but some providers do not decode them.
        return [*post, {"auth": encoded}, {"auth": plain}]


def _no_header(request: Any) -> Any:
    return request


def _completed(claims: dict[str, Any], userinfo: Mapping[str, Any]) -> dict[str, Any]:
    if userinfo.get("sub") != claims["sub"]:
        return claims
    if userinfo.get("email", claims.get("email")) != claims.get("email"):
        # A verdict on one address must not pass to the other.
        claims = {name: value for name, value in claims.items() if name not in _ABOUT_ADDRESS}
    return {**userinfo, **claims}
