"""Part of a model, as a model. Part of the public API."""

import re
from contextlib import AsyncExitStack
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from opscope.bundle.page_types import TreeName
from opscope.export.request import Selection
from opscope.library.entries import Entry
from opscope.web.context import Dims, ModelId, TheSite
from opscope.web.problems import documented
from opscope.web.routes.download import PassingFile
from opscope.web.routes.receive import unless_disconnected

router = APIRouter(tags=["Public"], responses=documented(403, 404, 422, 503, 507))

FILE = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
AsOpened = Annotated[
    bool, Query(include_in_schema=False)
]  # the page's ids are those of the file that it opened


async def _selection(
    scope: Annotated[
        str | None, Query(max_length=2**12, description="A scope or operator, by name or id.")
    ] = None,
    start: Annotated[
        str | None, Query(alias="from", max_length=2**12, description="Where a path starts.")
    ] = None,
    to: Annotated[str | None, Query(max_length=2**12, description="Where it ends.")] = None,
    tree: TreeName = "full",
) -> Selection:
    if start is not None and to is not None and scope is None:
        return Selection(None, (start, to), tree)
    if start is None and to is None:
        return Selection(scope, None, tree)
    raise HTTPException(422, "Give either `scope`, or `from` and `to`.")


Part = Annotated[Selection, Depends(_selection)]


def file_name(entry: Entry, ending: str) -> str:
    stem = re.sub(r"[^\w.-]+", "_", entry.name.rpartition(".")[0] or entry.name)[-60:].strip("._-")
    return f"{stem or 'model'}-{ending}"


@router.get("/api/v1/models/{model_id}/cut", response_class=Response, responses={200: FILE})
async def get_cut(
    request: Request, site: TheSite, model_id: ModelId, part: Part, dims: Dims, as_opened: AsOpened = False
) -> Response:
    """A scope or a path as a model that runs, or as a zip if its weights need a file of their own."""
    entry = await site.library.get(model_id, fresh=not as_opened)
    async for _ in request.stream():  # so that the next message can only be a disconnection
        pass
    async with AsyncExitStack() as folder:
        target = await folder.enter_async_context(site.library.scratch.folder()) / "cut"
        extension = await unless_disconnected(request, site.library.values.cut(entry, part, dims, target))
        name = file_name(entry, f"part.{extension}")
        return PassingFile(target, folder.pop_all(), "application/octet-stream", filename=name)
