"""Puts the routes, pages and guards together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from starlette.types import ASGIApp

from opscope.web import pages, problems
from opscope.web.access.gate import Gate
from opscope.web.access.rules import rule_for
from opscope.web.assets import STATIC, Assets
from opscope.web.context import Site
from opscope.web.middleware.guards import Compression, Guards
from opscope.web.middleware.single_user import Alone
from opscope.web.routes import (
    access,
    cut,
    diff,
    export,
    imports,
    library,
    models,
    notes,
    operations,
    own_data,
    page,
    public,
    runs,
    sso,
    weights,
)
from opscope.web.schemas.models import Problem

_TAGS = [
    {"name": "Public", "description": "These keep working from one release to the next."},
    {"name": "Internal", "description": "For Opscope's own pages. Any release may change them."},
]


class Api(FastAPI):
    """The routes alone, which is enough for their schema."""

    def __init__(self) -> None:
        super().__init__(
            title="Opscope",
            version=version("opscope"),
            openapi_tags=_TAGS,
            docs_url=None,  # both stock pages load their scripts from another host
            redoc_url=None,
            separate_input_output_schemas=False,
            generate_unique_id_function=lambda route: route.name,
        )
        for router in (
            pages.router,
            page.router,
            own_data.router,
            models.router,
            imports.router,
            public.router,
            weights.router,
            diff.router,
            cut.router,
            runs.router,
            export.router,
            library.router,
            notes.router,
            operations.router,
            access.router,
            sso.router,
        ):
            self.include_router(router)
        self.mount("/static", Assets(directory=STATIC))
        problems.install(self)

    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["schemas"].setdefault("Problem", Problem.model_json_schema())
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for path, operations_by_method in schema["paths"].items():
            for method, operation in operations_by_method.items():
                _document_gate(method.upper(), path, operation)
        return schema


def _document_gate(method: str, path: str, operation: dict[str, Any]) -> None:
    """Adds the answers that come from the gate, and not from the route."""
    statuses = [403, 413]
    if (rule := rule_for(method, path)) and rule.who != "open":
        statuses += [401, 503, *([429] if rule.lane or rule.who == "guest" else [])]
        operation["security"] = [{"token": []}, {}]  # a server without accounts needs none
    for status, answer in problems.documented(*statuses).items():
        operation["responses"].setdefault(str(status), answer)


def create_app(site: Site, api: Api | None = None, alone: bool = False) -> ASGIApp:
    """`alone` is for a server whose sign-in is off by default, and not by --no-auth."""
    api = api or Api()
    api.state.site = site
    api.add_middleware(Gate, site=site, routes=list(iter_route_contexts(api.routes)))
    if alone:
        api.add_middleware(Alone, library=site.library, host=site.settings.host)
    return Guards(Compression(api), site.settings)
