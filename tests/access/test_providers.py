"""Okta, Entra, Google and Keycloak, each played in this process as its documentation describes it."""

import asyncio
import base64
import json
import time
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote_plus, urlsplit

import httpx2
import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from opscope.library.access.errors import Forbidden
from opscope.web.access import admission
from opscope.web.access.provider import Provider

BASIC, POST = "client_secret_basic", "client_secret_post"
CALLBACK = "https://models.example/sign-in/sso/callback"
ADA = "ada@work.example"
KEY = RSAKey.generate_key(2048, {"kid": "signing", "use": "sig"})


@dataclass
class Mock:
    issuer: str
    id_token: dict
    userinfo: dict | httpx2.Response | None = None  # None where it cannot be reached
    offered: tuple = (BASIC, POST)
    registered: tuple = (BASIC, POST)  # the ways that this client may use
    decodes_basic: bool = True
    refusal: str = "invalid_client"
    secret: str = "plain-secret"
    other_keys: tuple = ()
    metadata: dict = field(default_factory=dict)
    tries: int = 0

    def answer(self, request):
        match request.url.path.rpartition("/")[2]:
            case "openid-configuration":
                names = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
                body = {name: f"https://provider.example/{name}" for name in names}
                body |= {"issuer": self.issuer, "token_endpoint_auth_methods_supported": self.offered}
                return httpx2.Response(200, json=body | self.metadata)
            case "jwks_uri":
                return httpx2.Response(200, json={"keys": [*self.other_keys, KEY.as_dict(private=False)]})
            case "userinfo_endpoint" if isinstance(self.userinfo, httpx2.Response):
                return self.userinfo
            case "userinfo_endpoint" if self.userinfo is not None:
                assert request.headers["authorization"] == "Bearer opaque"
                return httpx2.Response(200, json={"sub": "s"} | self.userinfo)
            case "token_endpoint":
                return self._token(request, dict(parse_qsl(request.content.decode())))
        return httpx2.Response(503)

    def _token(self, request, form):
        self.tries += 1
        way = POST if "client_secret" in form else "none"
        client = form.get("client_id"), form.get("client_secret", "")
        if header := request.headers.get("authorization"):
            assert way == "none", "RFC 6749 allows one way in a request"
            parts = base64.b64decode(header.removeprefix("Basic ")).decode().split(":", 1)
            way, client = BASIC, tuple(map(unquote_plus, parts) if self.decodes_basic else parts)
        if way not in self.registered or client != ("opscope", self.secret):
            return httpx2.Response(401, json={"error": self.refusal})
        assert (form["code"], form["redirect_uri"], form["code_verifier"]) == ("code", CALLBACK, "v" * 43)
        now = int(time.time())
        claims = {
            "iss": self.issuer,
            "sub": "s",
            "aud": "opscope",
            "iat": now,
            "exp": now + 300,
            "nonce": "n",
        }
        signed = jwt.encode({"alg": "RS256", "kid": "signing"}, claims | self.id_token, KEY)
        return httpx2.Response(
            200, json={"token_type": "Bearer", "access_token": "opaque", "id_token": signed}
        )

    def client(self, secret=None):
        transport = httpx2.MockTransport(self.answer)
        return Provider(self.issuer, "opscope", secret or self.secret, transport=transport, trust_env=False)


def okta(verified=True, **options):
    """Beside an access token, its ID token is thin: the address is in it, but not the verdict."""
    thin = {"ver": 1, "amr": ["pwd"], "preferred_username": ADA, "email": ADA}
    userinfo = {"email": ADA, "email_verified": verified}
    return Mock("https://work.okta.example/oauth2/default", thin, userinfo, **options)


def entra(**claims):
    """It never sends `email_verified`, and its userinfo is on another host, which adds nothing."""
    token = {"ver": "2.0", "tid": "tenant", "oid": "o", "preferred_username": ADA, "email": ADA} | claims
    return Mock("https://entra.example/tenant/v2.0", token, offered=(POST, BASIC), secret="a8Q~b.c_d-e")


def google(email=ADA, **claims):
    token = {"azp": "opscope", "email": email, "email_verified": True} | claims
    return Mock("https://accounts.google.com", token, offered=(POST, BASIC))


def keycloak(verified=True, **options):
    """Its key set also holds a key for encryption."""
    token = {"typ": "ID", "azp": "opscope", "preferred_username": "ada", "email": ADA}
    encrypting = KEY.as_dict(private=False) | {"kid": "encrypting", "use": "enc", "alg": "RSA-OAEP"}
    issuer = "https://keycloak.example/realms/work"
    return Mock(issuer, token | {"email_verified": verified}, other_keys=(encrypting,), **options)


def claims_of(provider):
    async def sign_on():
        asked = dict(parse_qsl(urlsplit(await provider.address(CALLBACK, "state", "n", "v" * 43)).query))
        return await provider.claims(asked["redirect_uri"], "code", asked["nonce"], "v" * 43)

    return asyncio.run(sign_on())


def admitted(mock, domain="work.example"):
    claims = claims_of(mock.client())
    admission.check(claims, [domain], has_account=False)
    assert claims["iss"] == mock.issuer
    return admission.wished_name(claims)


@pytest.mark.parametrize(
    "mock",
    [
        okta(),
        entra(xms_edov=True),
        entra(xms_edov="1"),
        google(hd="work.example"),
        google(hd="work.example", iss="accounts.google.com"),
        keycloak(),
        Mock("https://sso.example", {"email": ADA, "email_verified": True, "hd": "other.example"}),
        Mock("https://sso.example", {}, {"email": ADA, "email_verified": "true"}),
        Mock("https://sso.example", {"email": ADA}, {"email_verified": True}),
    ],
)
def test_a_verified_address_is_admitted(mock):
    assert admitted(mock) == ADA


@pytest.mark.parametrize(
    ("mock", "cause"),
    [
        (okta(verified=False), "verified none"),
        (entra(), "verified none"),
        (entra(xms_edov=False), "verified none"),
        (entra(xms_edov="0"), "verified none"),
        (google(), "personal Google account"),
        (google(iss="accounts.google.com"), "personal Google account"),
        (google(hd="other.example"), "of another"),
        (keycloak(verified=False), "verified none"),
        (Mock("https://sso.example", {"email": ADA}, {"sub": "t", "email_verified": True}), "verified none"),
        (Mock("https://sso.example", {"email_verified": True}, {"email": ADA}), "verified none"),
        (
            Mock("https://sso.example", {"email": ADA}, {"email": "a@b.example", "email_verified": True}),
            "of another",
        ),
    ],
)
def test_an_unproven_address_is_refused_and_names_nobody(mock, cause):
    with pytest.raises(Forbidden, match=cause):
        admitted(mock)
    assert cause == "of another" or "@" not in admitted(mock, "*")


@pytest.mark.parametrize(
    "answer",
    [
        httpx2.Response(401),
        httpx2.Response(403),
        httpx2.Response(200, headers={"content-type": "application/jwt"}, text="e30.e30.c2ln"),
    ],
)
def test_without_userinfo_the_id_token_counts_alone(answer):
    mock = Mock("https://sso.example", {"email": ADA}, answer)
    assert admitted(mock, "*") == "ada"
    with pytest.raises(Forbidden, match="verified none"):
        admitted(mock)


def test_an_outage_of_userinfo_makes_no_account():
    with pytest.raises(Exception, match="503"):
        admitted(Mock("https://sso.example", {"email": ADA}), "*")


def test_google_vouches_for_its_own_mailboxes():
    assert admitted(google("ada@gmail.com"), "gmail.com") == "ada@gmail.com"


@pytest.mark.parametrize("secret", ["plain", "a+b", "a b:%2F/=&"])
@pytest.mark.parametrize(
    "options",
    [
        {"offered": (POST,), "registered": (POST,)},
        {"offered": (BASIC,), "registered": (BASIC,)},
        {"offered": None, "registered": (BASIC,)},
        {"registered": (BASIC,)},
        {"registered": (POST,)},
        {"decodes_basic": False, "registered": (BASIC,), "refusal": "unauthorized_client"},
    ],
    ids=json.dumps,
)
def test_valid_credentials_work_however_the_provider_takes_them(options, secret):
    mock = keycloak(secret=secret, **options)
    provider = mock.client()
    assert claims_of(provider)["email"] == ADA
    assert mock.tries == 1 or "offered" not in options
    mock.tries = 0
    claims_of(provider)
    assert mock.tries == 1


def test_a_public_client_sends_no_secret():
    assert admitted(keycloak(secret="", registered=("none",))) == ADA


def test_a_wrong_secret_is_the_providers_refusal():
    with pytest.raises(Exception, match="invalid_client"):
        claims_of(okta().client("wrong"))


def test_an_entra_issuer_for_every_tenant_is_explained():
    mock = Mock(
        "https://entra.example/common/v2.0", {}, metadata={"issuer": "https://entra.example/{tenantid}/v2.0"}
    )
    with pytest.raises(ValueError, match="your tenant's id"):
        claims_of(mock.client())


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "a@work.example"},
        {"email": "a@work.example", "email_verified": "false"},
        {"email": "a@work.example", "email_verified": False, "xms_edov": True},
        {"email": "a@homework.example", "email_verified": True},
        {"email": "a@work.example@other.example", "email_verified": True},
        {"email": "a@wor\u212a.example", "email_verified": True},
        {"preferred_username": "a@work.example", "email_verified": True},
    ],
)
def test_the_domains_hold_for_known_accounts_too(claims):
    domains = ("@Work.example",)
    admission.check({"email": "a@WORK.example", "email_verified": True}, domains, has_account=True)
    with pytest.raises(Forbidden):
        admission.check({"sub": "s"} | claims, domains, has_account=True)
