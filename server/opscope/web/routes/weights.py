"""A weight's values. Part of the public API."""

import asyncio
import re
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Annotated

import fastapi
from fastapi import APIRouter, HTTPException, Query, Request, Response

from opscope.bundle import page_types
from opscope.web.context import ModelId, Site, TheSite
from opscope.web.problems import documented
from opscope.web.routes.download import PassingFile
from opscope.web.routes.receive import unless_disconnected

router = APIRouter(
    prefix="/api/v1/models/{model_id}/weights", tags=["Public"], responses=documented(403, 404, 422, 503, 507)
)

NodeId = Annotated[str, fastapi.Path(max_length=64, description="The `id` of a weight or constant operator.")]
# The page's ids are those of the file as it was when the page opened.
AsOpened = Annotated[bool, Query(include_in_schema=False)]

_NPY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
_NOT_KEPT = {"Cache-Control": "no-store"}
_MAX_FILE_NAME = 60  # characters, each of up to four bytes


@router.get("/{node}", response_model=page_types.WeightSummary)
async def get_weight(
    request: Request, site: TheSite, model_id: ModelId, node: NodeId, as_opened: AsOpened = False
) -> Response:
    """A weight's first values, statistics, histogram and quantization."""
    async with site.library.scratch.folder() as work:
        await _read(request, site, model_id, node, as_opened, work / "summary", as_npy=False)
        body = await asyncio.to_thread((work / "summary").read_bytes)
    return Response(body, headers=_NOT_KEPT, media_type="application/json")


@router.get("/{node}/npy", response_class=Response, responses={200: _NPY})
async def get_weight_file(
    request: Request, site: TheSite, model_id: ModelId, node: NodeId, as_opened: AsOpened = False
) -> Response:
    """A weight's stored values, in NumPy's `.npy` format."""
    async with AsyncExitStack() as folder:
        target = await folder.enter_async_context(site.library.scratch.folder()) / "npy"
        name = await _read(request, site, model_id, node, as_opened, target, as_npy=True)
        stem = re.sub(r"[^\w.-]+", "_", name)[-_MAX_FILE_NAME:].strip("._-") or "weight"
        return PassingFile(target, folder.pop_all(), "application/octet-stream", filename=f"{stem}.npy")


async def _read(
    request: Request, site: Site, model_id: str, node: str, as_opened: bool, target: Path, as_npy: bool
) -> str:
    entry = await site.library.get(model_id, fresh=not as_opened)
    async for _ in request.stream():  # so that the next message can only be a disconnection
        pass
    answer = await unless_disconnected(request, site.library.values.read_weight(entry, node, as_npy, target))
    if answer.absent:
        raise HTTPException(404, answer.absent)
    return answer.name
