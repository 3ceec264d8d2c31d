"""Signing in, accounts, tokens, members and share links. `access_rules` says who may ask."""

import logging
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from opscope.library import receipts
from opscope.library.access import members, sessions, shares, tokens, users
from opscope.library.access.errors import Forbidden, NotSignedIn
from opscope.web import cookies, pages
from opscope.web.context import ModelId, Site, TheAccounts, TheCaller, TheSite, address_of
from opscope.web.problems import documented
from opscope.web.schemas.access import (
    Credentials,
    Me,
    Member,
    MemberEdit,
    NewShare,
    NewToken,
    NewUser,
    PasswordChange,
    Setup,
    Share,
    Shared,
    ShareSecret,
    Token,
    User,
    UserEdit,
)
from opscope.web.schemas.library import RequestKey, Role

router = APIRouter(prefix="/api/page", tags=["Internal"], responses=documented(403, 404, 422))
_log = logging.getLogger(__name__)


async def _own_name(caller: TheCaller, _: TheAccounts) -> str:
    assert caller.name  # the gate lets nobody else through
    return caller.name


OwnName = Annotated[str, Depends(_own_name)]


@router.get("/me")
async def me(site: TheSite, caller: TheCaller) -> Me:
    """Whether sign-in is required, and who is signed in."""
    if not site.accounts:
        return _me(site, None)
    if caller.name:
        return _me(site, await site.accounts.read(users.get, caller.name))
    return _me(site, None, needs_setup=not await site.accounts.read(users.has_admin))


@router.post("/setup", status_code=201, responses=documented(409, 429))
async def set_up(
    request: Request, response: Response, site: TheSite, accounts: TheAccounts, body: Setup
) -> Me:
    """Create the first administrator with the set-up link's token, and sign in."""
    entered = await accounts.set_up(body.token, body.name, body.password)
    cookies.put_session(request, response, entered)
    _log.info("first administrator created", extra={"account": entered.account.name})
    return _me(site, entered.account)


@router.post("/session", responses=documented(429))
async def sign_in(
    request: Request, response: Response, site: TheSite, accounts: TheAccounts, body: Credentials
) -> Me:
    """Sign in with a password."""
    entered = await accounts.sign_in(
        body.name, body.password, address_of(request), cookies.browser_of(request)
    )
    cookies.put_session(request, response, entered)
    _log.info("signed in", extra={"account": entered.account.name})
    return _me(site, entered.account)


@router.delete("/session", status_code=204)
async def sign_out(request: Request, response: Response, accounts: TheAccounts, caller: TheCaller) -> None:
    """End this browser's session, and forget its share links."""
    if caller.name:
        await accounts.write(sessions.end, cookies.proof_of(request).session)
    cookies.drop(request, response, cookies.SESSION)
    cookies.drop(request, response, cookies.SHARES)


@router.put("/me/password", status_code=204, responses=documented(429))
async def change_password(
    request: Request, response: Response, accounts: TheAccounts, name: OwnName, body: PasswordChange
) -> None:
    """Change one's own password, which ends every other session."""
    source = address_of(request), cookies.browser_of(request)
    try:
        entered = await accounts.sign_in(name, body.current, *source, body.new, body.keep_tokens)
    except NotSignedIn:
        raise Forbidden("The current password is wrong.", "wrong-password") from None
    cookies.put_session(request, response, entered)
    _log.info("password changed", extra={"account": name})


@router.get("/tokens")
async def list_tokens(accounts: TheAccounts, name: OwnName) -> list[Token]:
    """One's own API tokens, newest first."""
    return [Token(**token._asdict(), secret=None) for token in await accounts.read(tokens.of, name)]


@router.post("/tokens", status_code=201, responses=documented(409))
async def create_token(
    request: Request, accounts: TheAccounts, name: OwnName, body: NewToken, key: RequestKey = ""
) -> Token:
    """Create an API token. Its secret is shown only this once."""
    _refuse_token(request, "create another")
    token, secret = await accounts.write(
        receipts.in_place_of_earlier,
        receipts.of(key, name, body),
        lambda connection: tokens.create(connection, name, body.label),
        lambda connection, earlier: tokens.revoke(connection, name, earlier),
    )
    _log.info("token created", extra={"account": name, "id": token.id})
    return Token(**token._asdict(), secret=secret)


@router.delete("/tokens/{token_id}", status_code=204)
async def revoke_token(accounts: TheAccounts, name: OwnName, token_id: str) -> None:
    """Revoke one of one's own tokens."""
    await accounts.write(tokens.revoke, name, token_id)
    _log.info("token revoked", extra={"account": name, "id": token_id})


@router.get("/users")
async def list_users(accounts: TheAccounts) -> list[User]:
    """Every account, by name."""
    return [_user(account) for account in await accounts.read(users.everyone)]


@router.post("/users", status_code=201, responses=documented(409, 429))
async def create_user(request: Request, accounts: TheAccounts, by: OwnName, body: NewUser) -> User:
    """Create an account."""
    _refuse_token(request, "create an account")
    account = await accounts.write(users.add, body.name, await accounts.hashed(body.password), body.admin)
    _log.info("account created", extra={"account": by, "user": account.name, "admin": account.admin})
    return _user(account)


@router.patch("/users/{name}", responses=documented(409, 429))
async def edit_user(request: Request, accounts: TheAccounts, by: OwnName, name: str, body: UserEdit) -> User:
    """Make an account an administrator or not, disable or enable it, or reset its password and tokens."""
    if body.password is not None or body.admin:
        _refuse_token(request, "set a password or make an administrator")
    stored = None if body.password is None else await accounts.hashed(body.password)
    account = await accounts.write(users.change, name, body.admin, body.disabled, stored)
    changes = {"admin": body.admin, "disabled": body.disabled, "reset": stored is not None}
    _log.info("account changed", extra={"account": by, "user": account.name, **changes})
    return _user(account)


@router.get("/projects/{project_id}/members")
async def list_members(accounts: TheAccounts, project_id: str) -> list[Member]:
    """A project's members, by name."""
    return [
        Member(name=name, role=role) for name, role in (await accounts.read(members.of, project_id)).items()
    ]


@router.put("/projects/{project_id}/members", responses=documented(409))
async def set_member(accounts: TheAccounts, caller: TheCaller, project_id: str, body: MemberEdit) -> Member:
    """Add a member, or change their role."""
    await accounts.write(members.assign, project_id, body.name, body.role, caller, body.expected)
    name = users.folded(body.name)
    _log.info(
        "role given", extra={"account": caller.name, "user": name, "project": project_id, "role": body.role}
    )
    return Member(name=name, role=body.role)


@router.delete("/projects/{project_id}/members/{name}", status_code=204, responses=documented(409))
async def remove_member(
    accounts: TheAccounts, caller: TheCaller, project_id: str, name: str, expected: Role | None = None
) -> None:
    """Remove a member. Anyone may remove themselves."""
    if users.folded(name) != caller.name:
        caller.require(project_id, "admin")
    await accounts.write(members.assign, project_id, name, None, caller, expected)
    _log.info(
        "member removed", extra={"account": caller.name, "user": users.folded(name), "project": project_id}
    )


@router.get("/models/{model_id}/shares")
async def list_shares(site: TheSite, accounts: TheAccounts, model_id: ModelId) -> list[Share]:
    """A model's share links that have not expired."""
    entry = await site.library.get(model_id, fresh=False)
    working = await accounts.read(shares.working, entry.id)
    return [
        _share(share, None, share.id not in working) for share in await accounts.read(shares.of, entry.id)
    ]


@router.post("/models/{model_id}/shares", status_code=201, responses=documented(409))
async def create_share(
    site: TheSite,
    accounts: TheAccounts,
    name: OwnName,
    model_id: ModelId,
    body: NewShare,
    key: RequestKey = "",
) -> Share:
    """Create a link that shows the model's graph to anyone who has it. It is shown only this once."""
    entry = await site.library.get(model_id, fresh=False)
    share, secret = await accounts.write(
        receipts.in_place_of_earlier,
        receipts.of(key, name, entry.id, body),
        lambda connection: shares.create(connection, entry.id, name, body.days, body.query),
        lambda connection, earlier: shares.revoke(connection, entry.id, earlier),
    )
    _log.info("share link created", extra={"account": name, "model": entry.id, "id": share.id})
    return _share(share, f"/shared#{secret}", suspended=False)  # after the #, it reaches no proxy's log


@router.post("/shared")
async def redeem_share(
    request: Request, response: Response, accounts: TheAccounts, body: ShareSecret
) -> Shared:
    """Move a share link's secret into a cookie."""
    path = await pages.shared_view(request, accounts, body.secret)
    cookies.remember_share(request, response, body.secret)
    return Shared(path=path)


@router.delete("/models/{model_id}/shares/{share_id}", status_code=204)
async def revoke_share(
    site: TheSite, accounts: TheAccounts, name: OwnName, model_id: ModelId, share_id: str
) -> None:
    """Revoke a share link, also in browsers that have opened it."""
    entry = await site.library.get(model_id, fresh=False)
    await accounts.write(shares.revoke, entry.id, share_id)
    _log.info("share link revoked", extra={"account": name, "model": entry.id, "id": share_id})


def _refuse_token(request: Request, deed: str) -> None:
    """Or revoking a leaked token would not lock its finder out."""
    if cookies.proof_of(request).token:
        raise Forbidden(f"A token cannot {deed}, which would outlive it. Sign in to the page.")


def _me(site: Site, account: users.Account | None, needs_setup: bool = False) -> Me:
    return Me(
        accounts=site.accounts is not None,
        user=_user(account) if account else None,
        sso=bool(site.settings.oidc_issuer),
        needs_setup=needs_setup,
    )


def _user(account: users.Account) -> User:
    return User(
        name=account.name, admin=account.admin, disabled=account.disabled, has_password=bool(account.password)
    )


def _share(share: shares.Share, path: str | None, suspended: bool) -> Share:
    return Share(id=share.id, author=share.author, expires=share.expires, suspended=suspended, path=path)
