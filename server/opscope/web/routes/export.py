"""The files of the viewer's Export menu that the page cannot write itself."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from opscope.export import request as exporting
from opscope.web.context import Dims
from opscope.web.problems import documented
from opscope.web.routes import download, page
from opscope.web.routes.receive import unless_disconnected

router = APIRouter(
    prefix=page.router.prefix,
    tags=["Internal"],
    route_class=page.router.route_class,
    responses=documented(403, 404, 422, 503, 507),
)

_FILE = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


class ExportRequest(BaseModel):
    to: Literal["html", "csv", "md", "json"]
    scope: Annotated[str | None, Field(max_length=2**12, description="A box's id. Absent: everything.")] = (
        None
    )
    address: Annotated[str, Field(max_length=2**21, description="The query that a page opens with.")] = ""
    theme: exporting.Theme | None = None


@router.post("/models/{model_id}/export", response_class=Response, responses={200: _FILE})
async def export(request: Request, view: page.View, dims: Dims, body: ExportRequest) -> Response:
    """A page, a layer table or the graph JSON, written by a worker."""
    library = view.site.library
    entry = await library.get(view.model_id, fresh=False)
    hide = None if view.hide is None else sorted(view.hide)
    wanted = msgspec.to_builtins(exporting.Request(**body.model_dump(), dims=dims, tree=view.tree, hide=hide))

    async def write(target: Path) -> None:
        await unless_disconnected(request, library.values.export(entry, wanted, target))

    # Never as a page: its script would run with this site's origin.
    headers = {"Content-Disposition": "attachment"}
    return await download.written(library.scratch, write, "application/octet-stream", headers)
