"""Who may enter by single sign-on, and under what name, going by the provider's claims."""

from collections.abc import Mapping, Sequence
from typing import Any

from opscope.library.access.errors import Forbidden

Claims = Mapping[str, Any]
EVERYONE = "*"
_GOOGLE = "https://accounts.google.com"
_GMAIL = ("gmail.com", "googlemail.com")


def spellings(issuer: str) -> list[str]:
    """How an ID token may name its issuer."""
    return [issuer, issuer.removeprefix("https://")] if issuer == _GOOGLE else [issuer]


def verdict_on_address(claims: Claims) -> bool | None:
    """Whether the provider has verified `email`, or None if it does not say. `xms_edov` is Entra's claim."""
    verdict = claims.get("email_verified", claims.get("xms_edov"))
    return None if verdict is None else str(verdict).lower() in ("true", "1")


def check(claims: Claims, domains: Sequence[str], has_account: bool) -> None:
    """With no `domains`, the operator has yet to say who may enter."""
    if EVERYONE in domains or (has_account and not domains):
        return
    if not domains:
        raise Forbidden(
            "This server admits nobody new by single sign-on. Ask its operator to say who may enter, "
            "in OPSCOPE_OIDC_DOMAINS.",
            "nobody-new",
        )
    admitted = {domain.lower().removeprefix("@") for domain in domains}
    rule = "This server admits only verified e-mail addresses of its own domains"
    if _is_personal_google_account(claims):
        raise Forbidden(
            f"{rule}, and this is a personal Google account. Sign in with your work account.",
            "personal-account",
        )
    if not (address := _verified_address(claims)):
        raise Forbidden(
            f"{rule}, and the provider has verified none for you. Ask an administrator.", "unverified-address"
        )
    # `hd` is the domain of the organisation that manages a Google account.
    manager = claims.get("hd") if claims.get("iss") == _GOOGLE else None
    if not {_domain(address), str(manager or _domain(address)).lower()} <= admitted:
        raise Forbidden(f"{rule}, and yours is of another. Sign in with your work account.", "other-domain")


def wished_name(claims: Claims) -> str:
    """Only a verified address gives a name with an @, since people add members by name."""
    fallback = claims.get("preferred_username") or claims.get("email") or claims["sub"]
    return _verified_address(claims) or str(fallback).partition("@")[0]


def _verified_address(claims: Claims) -> str | None:
    email = str(claims.get("email") or "")
    # Some letters outside ASCII have an ASCII one as their lower case.
    sound = "@" in email and email.isascii() and not _is_personal_google_account(claims)
    return email if sound and verdict_on_address(claims) else None


def _is_personal_google_account(claims: Claims) -> bool:
    """One made with an address that Google does not host. It stays "verified" after the mailbox is gone."""
    hosted = claims.get("hd") or _domain(str(claims.get("email") or "")) in _GMAIL
    return claims.get("iss") == _GOOGLE and not hosted


def _domain(address: str) -> str:
    return address.rpartition("@")[2].lower()
