"""The HTML shells. The frontend fills them, from the routes in `page_api`."""

from http import HTTPStatus
from typing import Any

import jinja2
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from opscope.web.assets import entry_files
from opscope.web.context import ModelId, TheSite

router = APIRouter(include_in_schema=False)

_environment = jinja2.Environment(
    loader=jinja2.PackageLoader("opscope.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES = {name: _environment.get_template(name) for name in _environment.list_templates()}
_READ = ["GET", "HEAD"]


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
    return _render(request, "app.html", files=entry_files("src/start.tsx"), model=None)


@router.api_route("/models/{model_id}", methods=_READ)
async def viewer_page(request: Request, site: TheSite, model_id: ModelId) -> Response:
    entry = await site.library.get(model_id)
    site.library.bundles.prepare(entry)
    default_view = not {"tree", "hide"} & request.query_params.keys()
    files = entry_files("src/viewer.tsx")
    return _render(request, "app.html", files=files, model=entry, preload_overview=default_view)


@router.get("/docs")
async def api_page(request: Request) -> Response:
    return _render(request, "api.html", api=request.app.openapi())


def error_page(request: Request, status: int, detail: str) -> Response:
    return _render(request, "error.html", status, title=HTTPStatus(status).phrase, detail=detail)


def _render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    html = _TEMPLATES[template].render(root=_root(request), **values)
    return HTMLResponse(html, status, headers={"Cache-Control": "no-cache"})


def _root(request: Request) -> str:
    """The URL prefix behind a proxy. Inside a mount, `root_path` is longer than that."""
    root: str = request.scope.get("app_root_path", request.scope.get("root_path", ""))
    return root
