"""Uploading, listing, describing and deleting models. Part of the public API."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from sqlalchemy import Connection

from opscope.library import catalogue, listing, projects
from opscope.library.entries import Description
from opscope.library.listing import Listed, Search, Sort
from opscope.library.names import folded
from opscope.library.schema import models
from opscope.web.context import ModelId, TheCaller, TheSite
from opscope.web.library_schemas import MOST_TAGS, Line, ModelEdit, Paragraphs, TagName
from opscope.web.problems import documented
from opscope.web.receive import least_file_bytes, receive_files, unless_disconnected
from opscope.web.schemas import ModelItem, ModelList, Progress

router = APIRouter(prefix="/api/v1/models", tags=["Public"], responses=documented(403, 404, 422))

_FILE = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FILES = {"type": "object", "required": ["file"], "properties": {"file": _FILE}}
_UPLOAD_BODY = {"required": True, "content": {"multipart/form-data": {"schema": _FILES}}}

Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=2**53)]
Tags = Annotated[
    list[TagName], Query(default_factory=list, max_length=MOST_TAGS, description="Repeat it for each.")
]


@router.post(
    "", status_code=201, responses=documented(413, 503, 507), openapi_extra={"requestBody": _UPLOAD_BODY}
)
async def upload_model(
    request: Request,
    response: Response,
    site: TheSite,
    caller: TheCaller,
    tag: Tags,
    project: Annotated[Line, Query(description="An id or a name. If unset, the caller's own.")] = "",
    name: Annotated[Line, Query(description="If unset, the file's or folder's.")] = "",
    description: Annotated[Paragraphs, Query()] = "",
    token: Annotated[str, Header(alias="X-Progress-Token", max_length=128, include_in_schema=False)] = "",
) -> ModelItem:
    """Upload a model as one or more `file` parts, whose file names may hold relative folders.

    Answers once the model is parsed and safely stored. Closing the connection before that cancels it.
    A name that the project has already makes the next version of that model.
    """
    library = site.library
    project_id = project and (await library.read(projects.find, project, caller, "editor")).id
    await library.check_room(least_file_bytes(request))
    progress = site.uploads[token] = Progress(stage="receiving", done=None)
    try:
        async with library.scratch.folder() as work:
            files = await receive_files(request, work, site.settings.limits)
            parsed = await unless_disconnected(request, library.parse(files, work, progress.follow))
            progress.stage, progress.done = "storing", None
            if not project_id:
                project_id = await library.write(projects.for_uploads_of, caller)
                caller = replace(caller, roles={project_id: "admin", **caller.roles})  # it may be new
            about = Description(name or parsed.name, project_id, description, tag, caller.name)
            stored = await library.store(parsed, about)
    finally:
        site.uploads.pop(token, None)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/api/v1/models/{stored.entry.id}"
    return ModelItem.of(stored, caller)


@router.get("")
async def list_models(
    site: TheSite,
    caller: TheCaller,
    tag: Tags,
    q: Annotated[
        Line, Query(description="Words, each in the name, description, tags, format or owner.")
    ] = "",
    project: Annotated[Line, Query(description="An id or a name.")] = "",
    model_format: Annotated[Line, Query(alias="format")] = "",
    latest: Annotated[
        bool, Query(description="Of each model, only the newest version that matches.")
    ] = False,
    trashed: Annotated[bool, Query(description="The trash instead.")] = False,
    sort: Sort = "created",
    order: Annotated[
        Literal["asc", "desc"] | None, Query(description="If unset, `desc`; but `asc` by name.")
    ] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> ModelList:
    """The uploads that the caller may see, and the models named on the command line."""
    within = caller.projects
    if project:
        within = frozenset([(await site.library.read(projects.find, project, caller, "viewer")).id])
    search = Search(
        projects=within,
        in_place=not project,
        words=sorted(set(folded(q).split())),
        tags=tag,
        format=model_format,
        latest=latest,
        trashed=trashed,
        sort=sort,
        descending=order == "desc" if order else sort != "name",
    )
    found, total = await site.library.page(search, limit, offset)
    return ModelList(items=[ModelItem.of(listed, caller) for listed in found], total=total)


@router.get("/{model_id}")
async def get_model(site: TheSite, caller: TheCaller, model_id: ModelId) -> ModelItem:
    """One model, as the list shows it."""
    entry = await site.library.get(model_id)
    return ModelItem.of((await site.library.read(listing.describe, [entry]))[0], caller)


@router.patch("/{model_id}", responses=documented(507))
async def edit_model(site: TheSite, caller: TheCaller, model_id: ModelId, body: ModelEdit) -> ModelItem:
    """Change one version's name, description, tags or project.

    Under another name or in another project, it becomes the newest version there.
    """
    entry = await site.library.upload(model_id)

    def edit(connection: Connection) -> Listed:
        changes = body.model_dump(exclude_none=True)
        if body.project:
            changes["project"] = projects.find(connection, body.project, caller, "editor").id
            if changes["project"] != entry.project:
                catalogue.check_may_take_out(connection, model_id, caller)
        catalogue.edit(connection, model_id, changes)
        return listing.one(connection, model_id)

    return ModelItem.of(await site.library.write(edit), caller)


@router.delete("/{model_id}", status_code=204)
async def delete_model(
    site: TheSite,
    caller: TheCaller,
    model_id: ModelId,
    purge: Annotated[bool, Query(description="For good, whether it is in the trash or not.")] = False,
) -> None:
    """Move an upload to the trash. A model that is read in place is refused with 403, and its file stays."""
    await site.library.upload(model_id)
    if purge:
        await site.library.read(catalogue.check_may_take_out, model_id, caller)
        await site.library.purge(models.c.id == model_id)
    else:
        await site.library.trash(model_id)


@router.post("/{model_id}/restore")
async def restore_model(site: TheSite, caller: TheCaller, model_id: ModelId) -> ModelItem:
    """Take a model out of the trash, with its version number, comments and saved views."""
    await site.library.upload(model_id)

    def restore(connection: Connection) -> Listed:
        catalogue.restore(connection, model_id)
        return listing.one(connection, model_id)

    return ModelItem.of(await site.library.write(restore), caller)


@router.get("/{model_id}/versions")
async def list_versions(
    site: TheSite, caller: TheCaller, model_id: ModelId, limit: Limit = 100, offset: Offset = 0
) -> ModelList:
    """The uploads of this name in this project, newest first."""
    entry = await site.library.get(model_id)
    found, total = [Listed(entry)][offset:], 1
    if entry.project:
        found, total = await site.library.page(Search([entry.project], name=entry.name), limit, offset)
    return ModelList(items=[ModelItem.of(listed, caller) for listed in found], total=total)
