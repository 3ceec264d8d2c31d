"""The HTML shells. The frontend fills them, from the routes in `page_api`."""

import contextlib
import json
import re
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from opscope import formats
from opscope.library import comparisons
from opscope.library.access import shares
from opscope.library.access.caller import Caller
from opscope.library.entries import Entry
from opscope.library.errors import InTrash, NotFound
from opscope.pipeline.runs import runtimes
from opscope.web import cookies, first_view
from opscope.web.assets import NotBuilt, entry_files
from opscope.web.context import Site, TheAccounts, TheCaller, TheSite, caller_of, site_of
from opscope.web.schemas.models import Problem

# These declare no parameters: for the first one, FastAPI imports more than a first view can wait for.
router = APIRouter(include_in_schema=False)

_TITLES = {format.name: format.title for format in formats.best_known_first()}

_environment = jinja2.Environment(
    loader=jinja2.PackageLoader("opscope.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.policies["json.dumps_kwargs"] = {}  # by default, keys are sorted
for _name in ("base.html", "app.html", "frontend.html", "first_view.html"):
    _environment.get_template(_name)  # now, or a first view would wait while they are compiled
_READ = ["GET", "HEAD"]
# Printable ASCII without backslashes, since browsers read `/\host` and `/<tab>/host` as another site.
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,16000}")


class _StreamedPage(StreamingResponse):
    media_type = "text/html"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.stream_response(send)  # it ends too soon to be worth a task that watches the client


@router.api_route("/", methods=_READ)
async def home(request: Request, site: TheSite) -> Response:
    model_id = await site.library.in_place.only()
    if not model_id:
        return await start_page(request)
    site.library.bundles.prepare(await site.library.get(model_id))
    query = f"?{request.url.query}" if request.url.query else ""
    return RedirectResponse(f"{_root(request)}/models/{model_id}{query}", 302)


@router.api_route("/models", methods=_READ)
async def start_page(request: Request) -> Response:
    return _render(request, "app.html", files=entry_files("src/start.tsx"), model=None, data={})


@router.api_route("/models/{model_id}", methods=_READ)
async def viewer_page(request: Request, site: TheSite) -> Response:
    return _viewer(request, site, await site.library.get(request.path_params["model_id"]))


@router.api_route("/compare/{model_id}/{other_id}", methods=_READ)
async def comparison_page(request: Request, site: TheSite) -> Response:
    model_id, other_id = request.path_params["model_id"], request.path_params["other_id"]
    sides = await site.library.get(model_id), await site.library.get(other_id)
    return _viewer(request, site, site.library.in_place.as_opened(comparisons.of(*sides), fresh=True))


@router.api_route("/shared", methods=_READ)
async def share_page(request: Request, _: TheAccounts) -> Response:
    return _account_page(request, page="shared")


@router.api_route("/shared/{secret}", methods=_READ)
async def open_share(request: Request, accounts: TheAccounts) -> Response:
    """For links that were given out with the secret in the path. They last up to a year."""
    secret = request.path_params["secret"]
    response = RedirectResponse(await shared_view(request, accounts, secret), 302)
    cookies.remember_share(request, response, secret)
    return response


async def shared_view(request: Request, accounts: TheAccounts, secret: str) -> str:
    for share in await accounts.read(shares.opened_by, [secret]):
        query = f"?{share.query}" if share.query else ""
        return f"{_root(request)}/models/{quote(share.model_id)}{query}"
    raise NotFound(shares.LAPSED, "share-lapsed")


@router.api_route("/sign-in", methods=_READ)
async def sign_in_page(request: Request, site: TheSite, caller: TheCaller) -> Response:
    if caller.name or not site.accounts:
        return RedirectResponse(destination(request), 302)
    lapsed = {"lapsed": ""} if cookies.proof_of(request).shares and not caller.shared else {}
    return _account_page(request, page="sign-in", next=destination(request), **lapsed)


@router.api_route("/setup", methods=_READ)
async def setup_page(request: Request, _: TheAccounts) -> Response:
    return _account_page(request, page="setup")


@router.api_route("/settings", methods=_READ)
async def settings_page(request: Request) -> Response:
    return _account_page(request, page="settings")


@router.get("/docs")
async def api_page(request: Request) -> Response:
    return _render(request, "api.html", api=request.app.openapi())


def to_sign_in(request: Request) -> Response:
    query = request.scope["query_string"].decode("latin-1")
    wanted = quote(request.scope["path"], errors="replace") + (f"?{query}" if query else "")
    return RedirectResponse(f"{_root(request)}/sign-in?{urlencode({'next': wanted})}", 302)


def destination(request: Request) -> str:
    """Where to go after signing in: the query's `next`, if that is a page of this server."""
    wanted, home = request.query_params.get("next", ""), f"{_root(request)}/"
    climbs = re.search(r"/(\.|%2e){1,2}(/|$)", re.split("[?#]", wanted)[0], re.IGNORECASE)
    return wanted if _OWN_PATH.fullmatch(wanted) and wanted.startswith(home) and not climbs else home


def error_page(request: Request, problem: Problem, error: Exception) -> Response:
    """It is whole without the frontend, which translates it and offers what can be done."""
    caller, files = caller_of(request), None
    data = {"problem": problem.model_dump_json(exclude_none=True)}
    if isinstance(error, InTrash):
        if caller.may(error.project, "editor"):
            data["restorable"] = error.model_id
    elif problem.status == 404 and caller.name and not caller.admin:
        data["outsider"] = ""  # said of every missing page, so it does not tell whether this one exists
    with contextlib.suppress(NotBuilt):
        files = entry_files("src/error.tsx")
    return _render(request, "error.html", problem.status, problem=problem, files=files, data=data)


def _viewer(request: Request, site: Site, entry: Entry) -> Response:
    site.library.bundles.prepare(entry)
    default_view = not {"tree", "hide"} & request.query_params.keys()
    role = caller_of(request).role(entry.project) or "shared"
    data = {
        "model": entry.id,
        "name": entry.name,
        "role": role,
        "project": entry.project if entry.project and caller_of(request).may(entry.project, "editor") else "",
        "weights": entry.absent_weights or "stored",
        "running": _running(site, caller_of(request), entry),
    }
    files = entry_files("src/viewer.tsx")
    start, body_end, rest = _html(request, "app.html", files=files, model=entry, data=data).rpartition(
        "</body>"
    )

    async def pieces() -> AsyncIterator[str]:
        yield start  # the browser fetches the scripts while the model is read
        if default_view:
            overview = await first_view.for_page(site.library, entry)
            yield _html(request, "first_view.html", model=entry, overview=overview)
        yield body_end + rest

    # Or the Back button would show a stored graph, whatever has become of the model.
    return _StreamedPage(pieces(), headers={"Cache-Control": "no-store"})


def _running(site: Site, caller: Caller, entry: Entry) -> str:
    """The formats that can be cut, those that can be run with what they lack, and what forbids a run."""
    may_run = all(caller.may(side.project, "editor") for side in entry.sides or [entry])
    barred = "off" if not site.settings.allows_runs else None if may_run else "role"
    cuts = [format.name for format in formats.built_in() if format.cutter]
    runs = {format.name: runtimes.missing(format.name) for format in formats.built_in() if format.runtime}
    return json.dumps({"cuts": cuts, "runs": runs, "barred": barred})


def _account_page(request: Request, **data: str) -> Response:
    return _render(request, "app.html", files=entry_files("src/account.tsx"), model=None, data=data)


def _render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    caching = "no-store" if site_of(request).accounts else "no-cache"
    return HTMLResponse(_html(request, template, **values), status, headers={"Cache-Control": caching})


def _html(request: Request, template: str, **values: Any) -> str:
    accounts, user = bool(site_of(request).accounts), caller_of(request).name
    return _environment.get_template(template).render(
        root=_root(request), accounts=accounts, user=user, formats=_TITLES, **values
    )


def _root(request: Request) -> str:
    """The URL prefix behind a proxy. Inside a mount, `root_path` is longer than that."""
    root: str = request.scope.get("app_root_path", request.scope.get("root_path", ""))
    return root
