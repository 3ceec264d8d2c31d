"""Uploads that can be resumed, and the outlines by which a graph is shown before its weights arrive."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from opscope.ir import ReadError
from opscope.library import catalogue, names, projects, transfer_rows
from opscope.library.access.caller import Caller
from opscope.library.entries import Description
from opscope.library.errors import Conflict, Gone, TooLong
from opscope.library.sketches import More, Piece
from opscope.library.transfer_rows import Plan, Transfer
from opscope.parsing.partial import SMALL_BYTES
from opscope.web.context import ModelId, Site, TheCaller, TheSite
from opscope.web.problems import documented
from opscope.web.routes import receive, tus
from opscope.web.schemas.library import RequestKey
from opscope.web.schemas.models import ModelItem
from opscope.web.schemas.uploads import Arrival, NewOutline, NewUpload, OutlineAnswer, Upload, WantedPieces

router = APIRouter(route_class=tus.Route, responses=documented(403, 404, 412, 422))

New = TypeVar("New", bound=NewUpload)
UploadId = Annotated[str, Path(description="An upload's `id`.")]
_UPLOADS, _UPLOAD = "/api/v1/uploads", "/api/v1/uploads/{upload_id}"
_PUBLIC: list[Any] = ["Public"]


def _body(media_type: str, schema: object = None) -> dict[str, object]:
    return {
        "requestBody": {"content": {media_type: {"schema": schema or {"type": "string", "format": "binary"}}}}
    }


def _new_upload_schema() -> object:
    """The route reads its body itself, since a tus client sends none."""
    schema = NewUpload.model_json_schema()
    schema["properties"]["files"]["items"] = schema.pop("$defs")["DeclaredFile"]
    return schema


@router.options(_UPLOADS, status_code=204, tags=_PUBLIC)
async def describe_uploads(response: Response, site: TheSite) -> None:
    """What this server has of tus."""
    response.headers.update({**tus.OFFERED, "Tus-Max-Size": str(site.settings.max_file_bytes)})


@router.post(
    _UPLOADS,
    status_code=201,
    tags=_PUBLIC,
    responses=documented(400, 409, 429, 507),
    openapi_extra=_body("application/json", _new_upload_schema()),
)
async def create_upload(request: Request, response: Response, site: TheSite, caller: TheCaller) -> Upload:
    """Begin an upload that can be resumed: of one file by tus's headers, or of any files by a JSON body."""
    is_tus = "upload-length" in request.headers or "upload-defer-length" in request.headers
    new = _parsed(NewUpload, msgspec.json.encode(tus.declared(request)) if is_tus else await request.body())
    plan = await _plan(site, caller, new, request.headers.get("upload-metadata", ""))
    transfer = await _unfinished(site, plan, new) or await site.transfers.begin(plan)
    response.headers.update(tus.headers(transfer))
    response.headers["Location"] = f"{request.scope.get('root_path', '')}{_UPLOADS}/{transfer.id}"
    return Upload.of(transfer)


@router.head(_UPLOAD, include_in_schema=False)
async def find_offset(site: TheSite, caller: TheCaller, upload_id: UploadId) -> Response:
    transfer = await site.library.read(transfer_rows.get, upload_id, caller.name)
    if transfer.failure:
        raise Gone(transfer.failure)
    return Response(headers=tus.headers(transfer))


@router.get(_UPLOAD, tags=_PUBLIC)
async def get_upload(site: TheSite, caller: TheCaller, upload_id: UploadId) -> Upload:
    """How far the caller's upload has come, or how it ended. HEAD answers as tus does."""
    return Upload.of(await site.library.read(transfer_rows.get, upload_id, caller.name))


@router.patch(
    _UPLOAD,
    status_code=204,
    tags=_PUBLIC,
    responses=documented(400, 409, 410, 415, 423, 507),
    openapi_extra=_body(tus.BYTES),
)
async def continue_upload(
    request: Request, site: TheSite, caller: TheCaller, upload_id: UploadId
) -> Response:
    """Send bytes from `Upload-Offset` on. The last ones are answered once the model is stored."""
    transfer = await site.library.read(transfer_rows.get, upload_id, caller.name)
    if request.headers.get("content-type") != tus.BYTES:
        raise HTTPException(415, f"Send the bytes as {tus.BYTES}.")
    offset = tus.number(request, "Upload-Offset")
    if (
        offset == transfer.offset
        and offset + int(request.headers.get("content-length", 0)) > transfer.plan.size
    ):
        raise TooLong(transfer.plan.size)
    caller.require(await _project_of(site, transfer), "editor")
    transfer = await site.transfers.receive(transfer, offset, _until_broken(request))
    return Response(status_code=204, headers=tus.headers(transfer))


@router.delete(_UPLOAD, status_code=204, tags=_PUBLIC)
async def delete_upload(site: TheSite, caller: TheCaller, upload_id: UploadId) -> Response:
    """Give up an upload. Its model goes too, unless that is stored."""
    transfer = await site.library.read(transfer_rows.get, upload_id, caller.name)
    if transfer.model_id and transfer.state != "stored":
        caller.require(await _project_of(site, transfer), "editor")
    await site.transfers.remove(transfer)
    return Response(status_code=204)


@router.post(_UPLOAD, include_in_schema=False)
async def override_method(
    request: Request, site: TheSite, caller: TheCaller, upload_id: UploadId
) -> Response:
    """For tus clients that cannot send these methods."""
    match request.headers.get("x-http-method-override"):
        case "PATCH":
            return await continue_upload(request, site, caller, upload_id)
        case "DELETE":
            return await delete_upload(site, caller, upload_id)
    raise HTTPException(405, "Send PATCH or DELETE, or name one in X-HTTP-Method-Override.")


@router.post(
    "/api/v1/outlines",
    tags=_PUBLIC,
    responses=documented(409, 507),
    openapi_extra=_body("application/octet-stream"),
)
async def send_outline(
    request: Request, site: TheSite, caller: TheCaller, key: RequestKey = ""
) -> OutlineAnswer:
    """Send the pieces of a model's files that its graph needs, and learn which are still wanted.

    The body is one line of JSON, as for an upload and with `pieces`, and then the pieces' bytes.
    """
    line, _, data = (await request.body()).partition(b"\n")
    new = _parsed(NewOutline, line)
    plan = await _plan(site, caller, new)
    if not new.graph_only and (transfer := await _unfinished(site, plan, new)):
        return OutlineAnswer(upload=Upload.of(transfer))
    pieces = list(_pieces(new, data))
    outcome = await site.sketches.add(
        plan, "withheld" if new.graph_only else "arriving", pieces, new.after, key
    )
    if isinstance(outcome, More):
        files = [{"file": number, **msgspec.to_builtins(each)} for number, each in outcome.wanted.items()]
        wanted = {"token": outcome.token, "files": files, "most_bytes": outcome.most_bytes}
        return OutlineAnswer(wanted=WantedPieces.model_validate({**wanted, "small_bytes": SMALL_BYTES}))
    if outcome and new.graph_only:
        member = replace(
            caller, roles={plan.about.project: "admin", **caller.roles}
        )  # its project may be new
        return OutlineAnswer(model=ModelItem.of(outcome, member))
    transfer = await site.library.read(transfer_rows.of_model, outcome.entry.id) if outcome else None
    return OutlineAnswer(upload=Upload.of(transfer or await site.transfers.begin(plan)))


@router.get("/api/page/models/{model_id}/arrival", tags=["Internal"])
async def arrival(site: TheSite, caller: TheCaller, model_id: ModelId) -> Arrival:
    """How much of a model has arrived."""
    entry = await site.library.get(model_id, fresh=False)
    transfer = await site.library.read(transfer_rows.of_model, entry.id)
    return Arrival(
        weights=entry.absent_weights or "stored",
        size=entry.size,
        received=transfer.offset if transfer else 0 if entry.absent_weights else entry.size,
        failure=transfer.failure if transfer else None,
        redrawn=bool(transfer and transfer.redrawn),
        is_own=bool(transfer and transfer.plan.about.owner == caller.name and caller.role(entry.project)),
        has_folders=bool(transfer and any("/" in name for name in transfer.plan.names)),
    )


def _parsed(kind: type[New], body: bytes) -> New:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        raise RequestValidationError(
            [{**each, "loc": ("body", *each["loc"])} for each in error.errors()]
        ) from None


async def _plan(site: Site, caller: Caller, new: NewUpload, metadata: str = "") -> Plan:
    library, sizes = site.library, [file.size for file in new.files]
    project = new.project and (await library.read(projects.find, new.project, caller, "editor")).id
    is_sent = not (isinstance(new, NewOutline) and new.graph_only)
    receive.check_declared(len(sizes), sum(sizes) * is_sent, site.settings.limits)
    files = names.checked([file.name for file in new.files])
    if not sum(sizes):
        raise ReadError("it is empty", file=names.of_upload(files))
    project = project or await library.write(projects.for_uploads_of, caller)
    about = Description(new.name, project, new.description, tuple(new.tags), caller.name, new.separate)
    return Plan(files, sizes, about, new.key, metadata)


async def _project_of(site: Site, transfer: Transfer) -> str:
    """Its model may have been moved."""
    if not transfer.model_id:
        return transfer.plan.about.project
    return str((await site.library.read(catalogue.find, transfer.model_id, True)).project_id)


async def _unfinished(site: Site, plan: Plan, new: NewUpload) -> Transfer | None:
    transfer = await site.library.read(transfer_rows.unfinished, plan, new.resumes)
    if new.resumes and not transfer:
        message = "These are not the files that were being sent, or they have changed since."
        raise Conflict(message, "other-files")
    return transfer


def _pieces(new: NewOutline, data: bytes) -> Iterator[Piece]:
    if sum(length for _, _, length in new.pieces) != len(data):
        raise HTTPException(422, "The bytes after the first line are not as many as `pieces` says.")
    at = 0
    for number, offset, length in new.pieces:
        if number >= len(new.files) or offset + length > new.files[number].size:
            raise HTTPException(422, "One of the `pieces` lies outside the files.")
        yield number, offset, data[at : (at := at + length)]


async def _until_broken(request: Request) -> AsyncIterator[bytes]:
    with suppress(ClientDisconnect):
        async for chunk in request.stream():
            yield chunk
