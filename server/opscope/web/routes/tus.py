"""The headers of tus 1.0, the protocol for resumable uploads, with three of its extensions."""

import base64
from collections.abc import Callable
from email.utils import format_datetime
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

from opscope.library.transfer_rows import Transfer
from opscope.web import problems

VERSION = "1.0.0"
BYTES = "application/offset+octet-stream"
OFFERED = {"Tus-Version": VERSION, "Tus-Extension": "creation,expiration,termination"}
_NAME_KEYS = ("filename", "name")  # as clients have it by default


class Route(APIRoute):
    """Checks the version, if one is stated, and states it in every answer."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle = super().get_route_handler()

        async def versioned(request: Request) -> Response:
            try:
                if request.method != "OPTIONS" and request.headers.get("tus-resumable", VERSION) != VERSION:
                    raise HTTPException(412, f"This server speaks tus {VERSION} only.", OFFERED)
                response = await handle(request)
            except problems.EXPECTED as error:
                response = await problems.answer(request, error)
            response.headers.update({"Tus-Resumable": VERSION, "Cache-Control": "no-store"})
            return response

        return versioned


def number(request: Request, header: str) -> int:
    text = request.headers.get(header, "")
    if not (text.isascii() and text.isdecimal() and len(text) < 16):
        raise HTTPException(400, f"The request needs the header {header}, with a number of bytes.")
    return int(text)


def declared(request: Request) -> dict[str, object]:
    """A creation's headers, as the fields of a `NewUpload` of one file."""
    pairs = (pair.strip().partition(" ") for pair in request.headers.get("upload-metadata", "").split(","))
    try:
        given = {key: base64.b64decode(value, validate=True) for key, _, value in pairs}
    except ValueError:
        raise HTTPException(400, "Each value in Upload-Metadata must be in Base64.") from None
    texts = {key: value.decode(errors="replace") for key, value in given.items()}
    name = next((texts[key] for key in _NAME_KEYS if key in texts), "")
    return {
        "files": [{"name": name, "size": number(request, "Upload-Length")}],
        "tags": [tag for tag in texts.get("tags", "").split(",") if tag.strip()],
        **{key: texts[key] for key in ("project", "name", "description") if key in texts},
    }


def headers(transfer: Transfer) -> dict[str, str]:
    found = {"Upload-Offset": str(transfer.offset), "Upload-Length": str(transfer.plan.size)}
    if transfer.plan.metadata:
        found["Upload-Metadata"] = transfer.plan.metadata
    if transfer.state == "sending":
        found["Upload-Expires"] = format_datetime(transfer.expires, usegmt=True)
    if transfer.model_id:
        found["Opscope-Model"] = transfer.model_id
    return found
