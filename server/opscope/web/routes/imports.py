"""Adding a model by its Hugging Face id. Part of the public API."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from opscope.library import catalogue, hub_access, listing, projects
from opscope.library.entries import Description
from opscope.library.names import as_typed
from opscope.web.context import TheCaller, TheSite
from opscope.web.problems import documented
from opscope.web.routes.receive import unless_disconnected
from opscope.web.schemas.library import Line
from opscope.web.schemas.models import ModelItem

router = APIRouter(tags=["Public"], responses=documented(403, 404, 422, 503, 507))


class Import(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str = Field(
        max_length=1000, description="`hf://OWNER/NAME[@REVISION][/FILE]`, or its page's address."
    )
    project: Line = Field("", description="An id or a name. If unset, the caller's own.")


@router.post("/api/v1/imports", status_code=201)
async def import_model(
    request: Request, response: Response, site: TheSite, caller: TheCaller, body: Import
) -> ModelItem:
    """Add a model by its id, at the commit that its revision has now.

    If the project has that commit already, the answer is that model. Another commit makes the next version.
    """
    library, limits = site.library, site.settings.limits
    project_id = body.project and (await library.read(projects.find, body.project, caller, "editor")).id

    async def add() -> ModelItem:
        remote = await library.hub.find(body.id, limits)
        into, origin = project_id or await library.write(projects.for_uploads_of, caller), str(remote.id)
        member = replace(caller, roles={into: "admin", **caller.roles}) if not project_id else caller
        if remote.id.is_pinned and (earlier := await library.read(catalogue.with_origin, into, origin)):
            return ModelItem.of(await library.read(listing.one, earlier), member)
        async with library.scratch.folder() as work:
            files = await library.fetch(remote, work, limits)
            parsed = await library.parse(files, work, lambda _: None)
            about = Description(as_typed(remote.id.title), into, owner=caller.name, origin=origin)
            return ModelItem.of(await library.store(parsed, about), member)

    with hub_access.as_refusals():
        model = await unless_disconnected(request, add())
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/api/v1/models/{model.id}"
    return model
