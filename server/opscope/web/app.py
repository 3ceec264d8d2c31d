"""Puts the routes, pages and guards together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.types import ASGIApp

from opscope.web import (
    diff_api,
    export_api,
    library_api,
    operations,
    own_data_api,
    page_api,
    pages,
    problems,
    public_api,
    weights_api,
)
from opscope.web.assets import STATIC, Assets
from opscope.web.context import Site
from opscope.web.guards import Compression, Guards
from opscope.web.schemas import Problem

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
            page_api.router,
            own_data_api.router,
            public_api.router,
            weights_api.router,
            diff_api.router,
            export_api.router,
            library_api.router,
            operations.router,
        ):
            self.include_router(router)
        self.mount("/static", Assets(directory=STATIC))
        problems.install(self)

    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["schemas"].setdefault("Problem", Problem.model_json_schema())
        return schema


def create_app(site: Site) -> ASGIApp:
    api = Api()
    api.state.site = site
    return Guards(Compression(api), [*site.settings.allowed_hosts, site.settings.host])
