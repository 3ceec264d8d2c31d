"""What other programs read of a model. These routes may be added to, and never changed."""

import asyncio
import functools
from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from opscope.analysis import Scan
from opscope.bundle.documents import graph_schema, reports
from opscope.export import request as exporting
from opscope.ir import ReadError
from opscope.pipeline.messages import Product
from opscope.web.context import Dims, ModelId, Site, TheSite
from opscope.web.problems import documented
from opscope.web.routes import download
from opscope.web.routes.receive import unless_disconnected
from opscope.web.schemas.models import Health

router = APIRouter(tags=["Public"], responses=documented(403))

_BINARY = {"type": "string", "format": "binary"}
_ORIGINAL = {
    "content": {"application/octet-stream": {"schema": _BINARY}, "application/zip": {"schema": _BINARY}}
}
_FIGURE_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
_FIGURE = {"content": {kind: {"schema": _BINARY} for kind in _FIGURE_TYPES.values()}}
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
    "/api/v1/models/{model_id}/figure",
    response_class=Response,
    responses={200: _FIGURE, **documented(404, 422, 503, 507)},
)
async def get_figure(
    request: Request,
    site: TheSite,
    model_id: ModelId,
    dims: Dims,
    to: exporting.FigureFormat = "svg",
    fit: Annotated[str | None, Query(max_length=64, description="A shape to fill, such as 16:9.")] = None,
    scope: Annotated[str | None, Query(max_length=2**12, description="A path of names, or an id.")] = None,
    depth: Annotated[int | None, Query(ge=0, le=2**31, description="If unset, the first view.")] = None,
    direction: exporting.Direction = "down",
    theme: exporting.Theme = "light",
    color_by: exporting.Colour = "op",
) -> Response:
    """A figure, as `opscope export` draws it."""
    try:
        ratio = None if fit is None else exporting.ratio(fit)
    except exporting.ExportError as error:
        raise HTTPException(422, f"fit: {error}") from error
    async for _ in request.stream():  # the next message can then only say that the client has left
        pass
    entry = await site.library.get(model_id)
    wanted = exporting.Request(
        to=to,
        dims=dims,
        scope=scope,
        depth=depth,
        theme=theme,
        colour=color_by,
        direction=direction,
        fit=ratio,
    )

    async def write(target: Path) -> None:
        work = site.library.values.export(entry, msgspec.to_builtins(wanted), target)
        await unless_disconnected(request, work)

    headers = {"Content-Disposition": "attachment"}
    return await download.written(site.library.scratch, write, _FIGURE_TYPES[to], headers)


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
