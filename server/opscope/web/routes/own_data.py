"""A user's values by node, matched to a model for the page. Nothing of them is kept."""

import asyncio
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from opscope.bundle import page_types
from opscope.library.names import label
from opscope.web.context import ModelId, TheSite
from opscope.web.problems import documented
from opscope.web.routes.receive import unless_disconnected

MAX_DATA_BYTES = 2**27

router = APIRouter(prefix="/api/page", tags=["Internal"], responses=documented(403, 404, 413, 422, 503, 507))

_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


@router.post(
    "/models/{model_id}/data", response_model=page_types.OwnData, openapi_extra={"requestBody": _BODY}
)
async def own_data(
    request: Request,
    site: TheSite,
    model_id: ModelId,
    tree: page_types.TreeName = "full",
    name: Annotated[str, Query(max_length=1024, description="What messages call the file.")] = "",
) -> Response:
    """The values in an onnxruntime profile, a CSV or a JSON file, by node and summed by scope."""
    entry = await site.library.get(model_id, fresh=False)
    name = label(name or "your data")
    async with site.library.scratch.folder() as work:
        source, target = work / "data", work / "matched"
        await receive_file(request, name, source, MAX_DATA_BYTES)
        await unless_disconnected(request, site.library.values.match_data(entry, name, source, tree, target))
        body = await asyncio.to_thread(target.read_bytes)
    return Response(body, headers={"Cache-Control": "no-store"}, media_type="application/json")


async def receive_file(request: Request, name: str, target: Path, most: int) -> None:
    too_large = HTTPException(413, f"{name}: it is larger than {most // 2**20} MiB, the limit")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    with target.open("wb") as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > most:
                raise too_large
            await asyncio.to_thread(file.write, chunk)
