"""Puts the routes, pages and guards together."""

from collections import deque
from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.routing import RouteContext, iter_route_contexts
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from opscope.ir.collector import collector_off
from opscope.web import pages, problems
from opscope.web.access.gate import Gate
from opscope.web.access.rules import rule_for
from opscope.web.assets import STATIC, Assets
from opscope.web.context import Site
from opscope.web.middleware.guards import Compression, Guards
from opscope.web.middleware.single_user import Alone
from opscope.web.schemas.models import Problem

# The modules of `routes`, in the order that they are asked and loaded.
_ROUTES = (
    "page",
    "own_data",
    "models",
    "uploads",
    "imports",
    "public",
    "weights",
    "diff",
    "cut",
    "runs",
    "export",
    "library",
    "notes",
    "operations",
    "access",
    "sso",
)
_TAGS = [
    {"name": "Public", "description": "These keep working from one release to the next."},
    {"name": "Internal", "description": "For Opscope's own pages. Any release may change them."},
]


class Api(FastAPI):
    """The routes alone, which is enough for their schema.

    Building them all takes longer than a first view. A `lazy` one starts with the pages, and loads more
    until it has the route for a request. That comes before any middleware, so the gate sees the same routes.
    """

    def __init__(self, lazy: bool = False) -> None:
        super().__init__(
            title="Opscope",
            version=version("opscope"),
            openapi_tags=_TAGS,
            docs_url=None,  # both stock pages load their scripts from another host
            redoc_url=None,
            separate_input_output_schemas=False,
            generate_unique_id_function=lambda route: route.name,
        )
        self._unloaded = deque(_ROUTES)
        self._contexts: list[RouteContext] = []
        self._listed = 0  # how many of `routes` those are from
        self.mount("/static", Assets(directory=STATIC))
        self.include_router(pages.router)
        problems.install(self)
        if not lazy:
            self._load_all()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        while self._unloaded and scope["type"] == "http" and not self.match(scope)[0]:
            self.load_more()
        await super().__call__(scope, receive, send)

    def load_more(self) -> bool:
        """False if every route was there already."""
        if not self._unloaded:
            return False
        with collector_off():
            self.include_router(import_module(f"opscope.web.routes.{self._unloaded[0]}").router)
            self._unloaded.popleft()
            self._all_contexts()
        return True

    def match(self, scope: Scope) -> tuple[RouteContext | None, Mapping[str, Any]]:
        """The route that the router will arrive at, since they are asked in its order, and its parameters."""
        for route in self._all_contexts():
            match, found = route.matches(scope)
            if match is Match.FULL:
                return route, found["path_params"]
        return None, {}

    def _all_contexts(self) -> list[RouteContext]:
        if added := self.routes[self._listed :]:
            self._contexts += iter_route_contexts(added)
            self._listed += len(added)
        return self._contexts

    def _load_all(self) -> None:
        while self.load_more():
            pass

    def openapi(self) -> dict[str, Any]:
        self._load_all()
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


def create_app(site: Site, api: Api, alone: bool = False) -> ASGIApp:
    """`alone` is for a server whose sign-in is off by default, and not by --no-auth."""
    api.state.site = site
    api.add_middleware(Gate, site=site, match=api.match)
    if alone:
        api.add_middleware(Alone, library=site.library, host=site.settings.host)
    return Guards(Compression(api), site.settings)
