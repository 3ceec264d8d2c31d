"""Applies `access_rules` to every request, before its body is read or its route runs."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from fastapi import HTTPException, Request
from fastapi.routing import RouteContext
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opscope.library.access import tokens
from opscope.library.access.accounts import Accounts
from opscope.library.access.caller import STRANGER, Caller
from opscope.library.access.errors import Forbidden, NotSignedIn
from opscope.library.access.identify import Identified
from opscope.library.access.shares import LAPSED
from opscope.library.errors import UnknownModel
from opscope.web import pages, problems
from opscope.web.access.rules import (
    LARGE_BODY,
    MODEL_PARAMETERS,
    PROJECT_PARAMETER,
    SMALL_BODY,
    Rule,
    rule_for,
)
from opscope.web.access.worker_shares import Lanes
from opscope.web.context import CALLER, Site
from opscope.web.cookies import proof_of

Matcher = Callable[[Scope], tuple[RouteContext | None, Mapping[str, Any]]]
CSRF_HEADER = "X-Requested-With"
_READS = ("GET", "HEAD")


class Gate:
    """Without accounts, it only limits the size of bodies."""

    def __init__(self, app: ASGIApp, site: Site, match: Matcher) -> None:
        self._app = app
        self._site = site
        self._match = match
        self._lanes = Lanes()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        accounts = self._site.accounts
        if scope["type"] != "http" or not (accounts or _may_be_large(scope)):
            return await self._app(scope, receive, send)
        route, parameters = self._match(scope)
        if route is None:  # the router answers 404 or 405, and runs no route
            return await self._app(scope, receive, send)
        request, rule = Request(scope), rule_for(scope["method"], route.path or "")
        async with contextlib.AsyncExitStack() as turn:
            try:
                caller = accounts and await self._admit(accounts, request, rule, parameters)
                receive = _limited(request, receive, rule.body if rule else LARGE_BODY)
                if caller and rule and (lane := rule.lane_for(request.query_params)):
                    await turn.enter_async_context(self._lanes.turn((lane, caller.name or caller.shared)))
            except problems.EXPECTED as error:
                scope["route"] = route.original_route  # for the log
                if isinstance(error, NotSignedIn) and rule and rule.page:
                    return await pages.to_sign_in(request)(scope, receive, send)
                return await (await problems.answer(request, error))(scope, receive, send)

            async def send_private(message: Message) -> None:
                if message["type"] == "http.response.start":
                    MutableHeaders(scope=message).setdefault("Cache-Control", "no-store")
                    await turn.aclose()  # a slow download occupies no worker
                await send(message)

            return await self._app(scope, receive, send_private if accounts else send)

    async def _admit(
        self, accounts: Accounts, request: Request, rule: Rule | None, parameters: Mapping[str, Any]
    ) -> Caller:
        if rule is None:
            raise Forbidden("No access rule allows this request, so it is refused to everyone.")
        if rule.who == "open":
            return STRANGER
        proof = proof_of(request)
        ids = [
            part for name in MODEL_PARAMETERS if name in parameters for part in parameters[name].split("~", 1)
        ]
        identified = Identified(STRANGER, {}, False)
        if any(proof):
            identified = await accounts.identify(proof, ids)
        caller = request.scope[CALLER] = identified.caller
        if caller.name:
            request.scope.setdefault("state", {})["account"] = caller.name
        elif proof.token:
            raise NotSignedIn(tokens.REFUSED)
        if rule.who == "guest" and proof.shares and not (caller.name or caller.shared):
            raise NotSignedIn(LAPSED)
        if rule.who != "anyone":
            await self._authorise(identified, rule, ids, parameters.get(PROJECT_PARAMETER))
        # A browser sends cookies unasked, but no other site's page can make it send this header.
        if request.method not in _READS and not proof.token and CSRF_HEADER not in request.headers:
            raise Forbidden(f"Without an API token, a request like this needs the header {CSRF_HEADER}.")
        return caller

    async def _authorise(
        self, identified: Identified, rule: Rule, ids: list[str], project: str | None
    ) -> None:
        caller = identified.caller
        by_link = len(ids) == 1 and ids[0] in caller.shared  # so never a comparison
        if rule.who == "guest" and (by_link or (caller.shared and not ids)):
            return
        if by_link and not (caller.name and caller.role(identified.projects.get(ids[0]))):
            raise Forbidden("A share link shows only the model's graph.")
        if not caller.name:
            raise NotSignedIn("Sign in, or send an API token as `Authorization: Bearer`.")
        if caller.admin:
            return
        if rule.who == "administrator":
            raise Forbidden("Only the server's administrators may do this.")
        if project is not None:
            caller.require(project, rule.role)
        for model_id in ids:
            if model_id in identified.projects:
                if not caller.role(identified.projects[model_id]):
                    raise UnknownModel
                caller.require(identified.projects[model_id], rule.role)
            # Asked here, so that a missing model and someone else's get the same answer.
            elif not (await self._site.library.get(model_id, fresh=False)).path:
                raise UnknownModel
            elif not caller.may(None, rule.role):
                raise Forbidden(
                    "This model is in no project, so only the server's administrators may do this."
                )


def _may_be_large(scope: Scope) -> bool:
    return any(
        name == b"transfer-encoding" or (name == b"content-length" and int(value) > SMALL_BODY)
        for name, value in scope["headers"]
    )


def _limited(request: Request, receive: Receive, most: int | None) -> Receive:
    """FastAPI reads a JSON body into memory whole."""
    if most is None or not _may_be_large(request.scope):
        return receive
    too_large = HTTPException(413, f"The request is larger than {most:,} bytes.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    left = most

    async def counted() -> Message:
        nonlocal left
        message = await receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise too_large
        return message

    return counted
