"""Uploading, listing, describing and deleting models. Part of the public API."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import AwareDatetime
from sqlalchemy import Connection

from opscope.library import catalogue, edits, listing, projects, receipts
from opscope.library.entries import Description, content_of
from opscope.library.listing import Listed, Search, Sort
from opscope.library.names import folded
from opscope.web.context import ModelId, TheCaller, TheSite
from opscope.web.problems import documented
from opscope.web.routes.receive import least_file_bytes, receive_files, unless_disconnected
from opscope.web.schemas.library import Line, ModelEdit, Paragraphs, RequestKey, TagName
from opscope.web.schemas.models import ModelItem, ModelList, Progress

router = APIRouter(prefix="/api/v1/models", tags=["Public"], responses=documented(403, 404, 422))

_FILE = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FILES = {"type": "object", "required": ["file"], "properties": {"file": _FILE}}
_UPLOAD_BODY = {"required": True, "content": {"multipart/form-data": {"schema": _FILES}}}

Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=2**53)]
Tags = Annotated[
    list[TagName], Query(default_factory=list, max_length=edits.MOST_TAGS, description="Repeat it for each.")
]
Arriving = Annotated[bool, Query(description="Also the models whose weights have not all arrived.")]
AllVersions = Annotated[
    bool,
    Query(description="Also the model's other versions outside the trash, or those that went in with it."),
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
    separate: Annotated[
        bool, Query(description="Never a version: a name that is taken gets a number.")
    ] = False,
    key: RequestKey = "",
    token: Annotated[str, Header(alias="X-Progress-Token", max_length=128, include_in_schema=False)] = "",
) -> ModelItem:
    """Upload a model as one or more `file` parts, whose file names may hold relative folders.

    Answers once the model is parsed and safely stored. Closing the connection before that cancels it.
    A name that the project has already makes the next version of that model.
    """
    library = site.library
    project_id = project and (await library.read(projects.find, project, caller, "editor")).id
    await library.check_room(least_file_bytes(request, site.settings.limits))
    progress = site.uploads[token] = Progress(stage="receiving", done=None)
    try:
        async with library.scratch.folder() as work:
            files = await receive_files(request, work, site.settings.limits)
            parsed = await unless_disconnected(request, library.parse(files, work, progress.follow))
            progress.stage, progress.done = "storing", None
            if not project_id:
                project_id = await library.write(projects.for_uploads_of, caller)
                caller = replace(caller, roles={project_id: "admin", **caller.roles})  # it may be new
            separate |= parsed.is_nameless and not name
            labels = name or parsed.name, project_id, description, tag
            receipt = receipts.of(key, caller.name, content_of(parsed.files), *labels)
            about = Description(*labels, caller.name, separate, receipt)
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
    together: Annotated[
        bool, Query(description="Of versions that went to the trash at once, only the newest that matches.")
    ] = False,
    arriving: Arriving = False,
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
        arriving=arriving,
        trashed=trashed,
        together=together and trashed,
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


@router.patch("/{model_id}", responses=documented(409, 507))
async def edit_model(
    site: TheSite,
    caller: TheCaller,
    model_id: ModelId,
    body: ModelEdit,
    all_versions: Annotated[
        bool, Query(description="A new name or project is for every version, in the trash too.")
    ] = False,
    merge: Annotated[
        bool, Query(description="With `all_versions`: they may follow those of a model of that name.")
    ] = False,
) -> ModelItem:
    """Change one version's name, description, tags or project.

    Under another name or in another project, it becomes the newest version there. With `all_versions`, the
    whole model goes there instead, and keeps its order and numbers.
    """
    await site.library.upload(model_id)
    changes = body.model_dump(exclude_none=True, exclude={"expected", "add_tags", "remove_tags"})
    expected = body.expected.model_dump(exclude_none=True)

    def edit(connection: Connection) -> Listed:
        caller.require(catalogue.find(connection, model_id).project_id, "editor")  # it may have just moved
        if body.project:
            changes["project"] = projects.find(connection, body.project, caller, "editor").id
        wanted = edits.Edit(changes, expected, body.add_tags, body.remove_tags, all_versions, merge)
        edits.apply(connection, model_id, wanted, caller)
        return listing.one(connection, model_id)

    return ModelItem.of(await site.library.write(edit), caller)


@router.delete("/{model_id}", status_code=204, responses=documented(409))
async def delete_model(
    site: TheSite,
    caller: TheCaller,
    model_id: ModelId,
    purge: Annotated[bool, Query(description="For good, whether it is in the trash or not.")] = False,
    all_versions: AllVersions = False,
    if_versions: Annotated[
        int | None, Query(description="Refused with 409 unless this many versions would go.")
    ] = None,
    if_trashed: Annotated[
        AwareDatetime | None, Query(description="Refused with 409 unless this is still its `trashed`.")
    ] = None,
) -> None:
    """Move an upload to the trash. A model that is read in place is refused with 403, and its file stays."""
    await site.library.upload(model_id)
    choice = catalogue.Choice(model_id, all_versions, if_versions, if_trashed)
    if purge:
        await site.library.delete_for_good(choice, caller)
    else:
        await site.library.trash(choice)


@router.post("/{model_id}/restore")
async def restore_model(
    site: TheSite, caller: TheCaller, model_id: ModelId, all_versions: AllVersions = False
) -> ModelItem:
    """Take a model out of the trash, with its version number, comments and saved views."""
    await site.library.upload(model_id)

    def restore(connection: Connection) -> Listed:
        catalogue.restore(connection, catalogue.Choice(model_id, all_versions))
        return listing.one(connection, model_id)

    return ModelItem.of(await site.library.write(restore), caller)


@router.get("/{model_id}/versions")
async def list_versions(
    site: TheSite,
    caller: TheCaller,
    model_id: ModelId,
    arriving: Arriving = False,
    limit: Limit = 100,
    offset: Offset = 0,
) -> ModelList:
    """The uploads of this name in this project, newest first."""
    entry = await site.library.get(model_id)
    found, total = [Listed(entry)][offset:], 1
    if entry.project:
        search = Search([entry.project], name=entry.name, arriving=arriving)
        found, total = await site.library.page(search, limit, offset)
    return ModelList(items=[ModelItem.of(listed, caller) for listed in found], total=total)
