"""Turns every failure into `application/problem+json`, with a `detail` that names the cause."""

import errno
import logging
import sqlite3
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from opscope.bundle import BadQuery, UnknownId
from opscope.ir import ReadError
from opscope.library.access.errors import NotSignedIn, TooMany
from opscope.library.errors import Explained, NotDeletable, NotFound, Refusal, UnknownModel
from opscope.pipeline.pool import Unavailable
from opscope.web import validation
from opscope.web.assets import NotBuilt
from opscope.web.pages import error_page
from opscope.web.schemas.models import Problem

MEDIA_TYPE = "application/problem+json"
_log = logging.getLogger(__name__)
_STATUSES: dict[type[Exception], int] = {
    NotDeletable: 403,
    UnknownId: 404,
    UnknownModel: 404,
    BadQuery: 422,
    ReadError: 422,
    NotBuilt: 503,
    Unavailable: 503,
}
EXPECTED: tuple[type[Exception], ...] = (
    *_STATUSES,
    HTTPException,
    RequestValidationError,
    ClientDisconnect,
    Refusal,
    OSError,
    OperationalError,
    PoolTimeout,
)


def problem(status: int, detail: str, error: Exception | None = None) -> Response:
    body = _described(status, detail, error).model_dump_json(exclude_none=True)
    return Response(body, status, media_type=MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses` in the OpenAPI schema."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def install(app: FastAPI) -> None:
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, answer)


async def answer(request: Request, error: Exception) -> Response:
    error = _in_our_words(error)
    status, detail = _explain(error)
    if status >= 500 and isinstance(
        error, OSError | OperationalError | PoolTimeout
    ):  # uvicorn logs any other
        _log.error("a request failed", exc_info=error)
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    is_page = path == "/" or path.startswith(("/models", "/compare/", "/shared/", "/sign-in"))
    if is_page or (not path.startswith("/api/") and "text/html" in request.headers.get("accept", "")):
        response = error_page(request, _described(status, detail, error), error)
    else:
        response = problem(status, detail, error)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    elif isinstance(error, NotSignedIn):
        response.headers["WWW-Authenticate"] = "Bearer"
    elif isinstance(error, TooMany):
        response.headers["Retry-After"] = str(error.seconds)
    return response


def _described(status: int, detail: str, error: Exception | None) -> Problem:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=_encodable(detail))
    if isinstance(error, Explained) and error.code:
        body.code = error.code
        body.values = {name: _encodable(str(value)) for name, value in error.values.items()}
    return body


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _in_our_words(error: Exception) -> Exception:
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            return NotFound("There is nothing at this address.", "no-page")
        case RequestValidationError():
            return validation.refusal(error.errors()[0])
    return error


def _explain(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case Refusal():
            return error.status, str(error)
        case ClientDisconnect():
            return 400, "The connection closed before the request was complete."
        case (
            OSError(errno=errno.ENOSPC | errno.EDQUOT)
            | OperationalError(orig=sqlite3.Error(sqlite_errorcode=sqlite3.SQLITE_FULL))
        ):
            return 507, "The server's disk is full. Nothing was stored."
        case OperationalError() if getattr(error.orig, "sqlstate", None) == "53100":  # PostgreSQL's disk_full
            return 507, "The database's disk is full. Nothing was stored."
        case OperationalError() | PoolTimeout():
            return 503, "The database is not answering. Try again; the server's log has details."
        case OSError(strerror=str(cause)):
            return 500, f"The server could not use its disk: {cause.lower()}."
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return status, str(error)
    return 500, "Opscope failed with an internal error; the server's log has details."
