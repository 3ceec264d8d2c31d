"""The routes that other programs rely on. They may be added to, and never changed."""

import asyncio
import functools
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import JSONResponse

from opscope.bundle import graph_schema, reports
from opscope.library.entries import Entry
from opscope.pipeline.messages import Product
from opscope.web import download
from opscope.web.context import Dims, ModelId, Site, TheSite
from opscope.web.problems import documented
from opscope.web.receive import receive_files, unless_disconnected
from opscope.web.schemas import Health, ModelItem, ModelList, Progress

router = APIRouter(tags=["Public"], responses=documented(403))

_BINARY = {"type": "string", "format": "binary"}
_FILES = {"type": "object", "required": ["file"], "properties": {"file": {"type": "array", "items": _BINARY}}}
_UPLOAD_BODY = {"required": True, "content": {"multipart/form-data": {"schema": _FILES}}}
_ORIGINAL = {
    "content": {"application/octet-stream": {"schema": _BINARY}, "application/zip": {"schema": _BINARY}}
}
_graph_schema = functools.cache(graph_schema.json_schema)


@router.get("/healthz")
async def health() -> Health:
    """Answers as long as the server runs."""
    return Health(status="ok")


@router.post(
    "/api/v1/models",
    status_code=201,
    responses=documented(413, 422, 503, 507),
    openapi_extra={"requestBody": _UPLOAD_BODY},
)
async def upload_model(
    request: Request,
    response: Response,
    site: TheSite,
    token: Annotated[str, Header(alias="X-Progress-Token", max_length=128, include_in_schema=False)] = "",
) -> ModelItem:
    """Upload a model as one or more `file` parts, whose file names may hold relative folders.

    Answers once the model is parsed and safely stored. Closing the connection before that cancels it.
    """
    progress = site.uploads[token] = Progress(stage="receiving", done=None)
    try:
        async with site.library.scratch.folder() as work:
            files = await receive_files(request, work, site.settings.limits)
            parsed = await unless_disconnected(request, site.library.parse(files, work, progress.follow))
            progress.stage, progress.done = "storing", None
            entry = await site.library.store(parsed)
    finally:
        site.uploads.pop(token, None)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/api/v1/models/{entry.id}"
    return _item(entry)


@router.get("/api/v1/models", responses=documented(422))
async def list_models(
    site: TheSite,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=2**53)] = 0,
) -> ModelList:
    """Uploads, and the models named on the command line, newest first."""
    entries, total = await site.library.page(limit, offset)
    return ModelList(items=[_item(entry) for entry in entries], total=total)


@router.get("/api/v1/models/{model_id}", responses=documented(404, 422))
async def get_model(site: TheSite, model_id: ModelId) -> ModelItem:
    """One model, as the list shows it."""
    return _item(await site.library.get(model_id))


@router.delete("/api/v1/models/{model_id}", status_code=204, responses=documented(404, 422))
async def delete_model(site: TheSite, model_id: ModelId) -> None:
    """Remove an upload. A model that is read in place is refused with 403, and its file stays."""
    await site.library.delete(await site.library.get(model_id))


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
    """The findings."""
    return await _document(site, model_id, dims, "check")


@router.get(
    "/api/v1/models/{model_id}/file",
    response_class=Response,
    responses={200: _ORIGINAL, **documented(404, 422)},
)
async def get_file(site: TheSite, model_id: ModelId) -> Response:
    """The original, byte for byte. A model of several files comes as a zip of them."""
    entry = await site.library.get(model_id)
    return await asyncio.to_thread(lambda: download.original(entry, site.library.files(entry)))


@router.get("/api/v1/schemas/graph", response_model=dict[str, Any])
async def get_graph_schema() -> Response:
    """The JSON Schema of the graph JSON."""
    return JSONResponse(_graph_schema())


async def _document(site: Site, model_id: str, dims: dict[str, int], product: Product) -> Response:
    """A worker writes it, because a large model's JSON would hold up every other request."""
    entry = await site.library.get(model_id)
    async with site.library.scratch.folder() as work:
        await site.library.bundles.analyse(entry, dims, product, work / product)
        return Response(await asyncio.to_thread((work / product).read_bytes), media_type="application/json")


def _item(entry: Entry) -> ModelItem:
    return ModelItem(
        id=entry.id,
        name=entry.name,
        format=entry.format,
        size=entry.size,
        ops=entry.ops,
        created=entry.created,
        deletable=entry.path is None,
    )
