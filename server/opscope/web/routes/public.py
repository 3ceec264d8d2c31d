"""What other programs read of a model. These routes may be added to, and never changed."""

import asyncio
import functools
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from opscope.analysis import Scan
from opscope.bundle.documents import graph_schema, reports
from opscope.ir import ReadError
from opscope.pipeline.messages import Product
from opscope.web.context import Dims, ModelId, Site, TheSite
from opscope.web.problems import documented
from opscope.web.routes import download
from opscope.web.schemas.models import Health

router = APIRouter(tags=["Public"], responses=documented(403))

_BINARY = {"type": "string", "format": "binary"}
_ORIGINAL = {
    "content": {"application/octet-stream": {"schema": _BINARY}, "application/zip": {"schema": _BINARY}}
}
_graph_schema = functools.cache(graph_schema.json_schema)


@router.get("/healthz")
async def health() -> Health:
    """Answers as long as the server runs."""
    return Health(status="ok")


@router.get(
    "/api/v1/models/{model_id}/graph",
    response_model=graph_schema.GraphDocument,
    responses=documented(404, 422, 503, 507),
)
async def get_graph(site: TheSite, model_id: ModelId, dims: Dims) -> Response:
    """The whole graph JSON."""
    return await _document(site, model_id, dims, "graph")


@router.get(
    "/api/v1/models/{model_id}/summary",
    response_model=reports.SummaryDocument,
    responses=documented(404, 422, 503, 507),
)
async def get_summary(site: TheSite, model_id: ModelId, dims: Dims) -> Response:
    """Inputs, outputs, and costs by scope and by operator type."""
    return await _document(site, model_id, dims, "summary")


@router.get(
    "/api/v1/models/{model_id}/check",
    response_model=reports.CheckDocument,
    responses=documented(404, 422, 503, 507),
)
async def get_check(site: TheSite, model_id: ModelId, dims: Dims) -> Response:
    """The findings. The first request waits while the weights are searched for NaN."""
    return await _document(site, model_id, dims, "check")


@router.get(
    "/api/v1/models/{model_id}/file",
    response_class=Response,
    responses={200: _ORIGINAL, **documented(404, 422)},
)
async def get_file(request: Request, site: TheSite, model_id: ModelId) -> Response:
    """The original, byte for byte. A model of several files comes as a zip of them."""
    entry = await site.library.get(model_id)
    files = await site.library.downloads.of(entry)
    return await asyncio.to_thread(download.original, entry, files, "range" in request.headers)


@router.get("/api/v1/schemas/graph", response_model=dict[str, Any])
async def get_graph_schema() -> Response:
    """The JSON Schema of the graph JSON."""
    return JSONResponse(_graph_schema())


async def _document(site: Site, model_id: str, dims: dict[str, int], product: Product) -> Response:
    """A worker writes it, because a large model's JSON would hold up every other request."""
    entry = await site.library.get(model_id)
    try:
        scan = await site.library.bundles.scan(entry) if product == "check" else b""
    except ReadError as error:  # the other findings still hold
        scan = msgspec.json.encode(Scan(cause=error.cause))
    write = functools.partial(site.library.bundles.analyse, entry, dims, product, scan=scan)
    return await download.written(site.library.scratch, write)
