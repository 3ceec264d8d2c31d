"""A model's saved views and comments."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import Any

import msgspec
from fastapi import APIRouter
from sqlalchemy import Row, Table
from sqlalchemy.exc import OperationalError

from opscope.bundle import Bundle
from opscope.library import notes, pins, receipts, renames
from opscope.library.access.caller import Caller
from opscope.library.entries import Entry
from opscope.library.errors import Conflict, Refusal
from opscope.library.schema import comments, saved_views
from opscope.web.context import ModelId, Site, TheCaller, TheSite
from opscope.web.problems import documented
from opscope.web.routes.page import View
from opscope.web.schemas.library import Comment, NewComment, NewView, RequestKey, SavedView

router = APIRouter(
    prefix="/api/page/models/{model_id}", tags=["Internal"], responses=documented(403, 404, 422, 503)
)


@router.get("/views")
async def list_views(site: TheSite, caller: TheCaller, model_id: ModelId) -> list[SavedView]:
    """Oldest first."""
    entry = await site.library.get(model_id)
    return [_saved(row, entry, caller) for row in await _notes(site, saved_views, entry)]


@router.post("/views", status_code=201, responses=documented(409, 507))
async def save_view(
    site: TheSite, caller: TheCaller, model_id: ModelId, body: NewView, key: RequestKey = ""
) -> SavedView:
    """Keep the viewer's address under a name."""
    entry = await site.library.get(model_id)
    receipt = receipts.of(key, caller.name, entry.id, body)
    row = await site.library.write(notes.add, saved_views, entry, caller, body.model_dump(), receipt)
    await _follow_renames(site, entry)
    return _saved(row, entry, caller)


@router.delete("/views/{view_id}", status_code=204)
async def delete_view(site: TheSite, caller: TheCaller, model_id: ModelId, view_id: str) -> None:
    """For its author, or an admin of the project."""
    await site.library.write(notes.remove, saved_views, await site.library.get(model_id), caller, view_id)


@router.get("/comments")
async def list_comments(view: View, caller: TheCaller) -> list[Comment]:
    """Oldest first, each placed in the tree that is asked for."""
    entry = await view.site.library.get(view.model_id, fresh=False)
    rows = await _notes(view.site, comments, entry)
    return await _placed(rows, view, entry, caller) if rows else []


@router.post("/comments", status_code=201, responses=documented(409, 507))
async def add_comment(view: View, caller: TheCaller, body: NewComment, key: RequestKey = "") -> Comment:
    """Pin a comment to a node or scope."""
    library = view.site.library
    entry = await library.get(view.model_id, fresh=False)
    pin = await library.bundles.ask(entry, lambda bundle: pins.pin(bundle, view.of(bundle), entry, body.box))
    if entry.path and body.expected and (pin.name, pin.op) != (body.expected.name, body.expected.op):
        raise Conflict(
            "The file has changed since this page opened it. Copy your text, and reload the page.",
            "file-changed",
        )
    texts = {"text": body.text, "pin": _encoded(pin)}
    row = await library.write(
        notes.add, comments, entry, caller, texts, receipts.of(key, caller.name, entry.id, body)
    )
    await _follow_renames(view.site, entry)
    return (await _placed([row], view, entry, caller))[0]


@router.delete("/comments/{comment_id}", status_code=204)
async def delete_comment(site: TheSite, caller: TheCaller, model_id: ModelId, comment_id: str) -> None:
    """For its author, or an admin of the project."""
    await site.library.write(notes.remove, comments, await site.library.get(model_id), caller, comment_id)


async def _notes(site: Site, kind: Table, entry: Entry) -> Sequence[Row[Any]]:
    await _follow_renames(site, entry)
    return await site.library.read(notes.of, kind, entry)


async def _follow_renames(site: Site, entry: Entry) -> None:
    if entry.path:
        await asyncio.to_thread(renames.follow, site.library.database, [entry])


def _encoded(pin: pins.Pin) -> str:
    return msgspec.json.encode(pin).decode()


def _saved(row: Row[Any], entry: Entry, caller: Caller) -> SavedView:
    deletable = notes.may_remove(row, entry, caller)
    return SavedView(id=row.id, name=row.name, query=row.query, author=row.author, deletable=deletable)


async def _placed(rows: Sequence[Row[Any]], view: View, entry: Entry, caller: Caller) -> list[Comment]:
    library = view.site.library
    pinned = {row.pin: msgspec.json.decode(row.pin, type=pins.Pin) for row in rows}

    def place(bundle: Bundle) -> tuple[dict[str, pins.Place], dict[str, str]]:
        projection = view.of(bundle)
        places = {text: pins.place(bundle, projection, entry, pin) for text, pin in pinned.items()}
        bare = [
            text for text, pin in pinned.items() if entry.path and not (pin.content or places[text].is_lost)
        ]
        return places, {
            text: _encoded(pins.pin(bundle, projection, entry, places[text].on["id"])) for text in bare
        }

    places, with_landmarks = await library.bundles.ask(entry, place)
    if with_landmarks:
        with contextlib.suppress(OperationalError, Refusal):  # reading must not depend on it
            await library.write(notes.replace_pins, entry, with_landmarks)
    return [
        Comment(
            id=row.id,
            author=row.author,
            created=row.created,
            text=row.text,
            on=places[row.pin].on,
            lost=places[row.pin].is_lost,
            within=places[row.pin].within,
            deletable=notes.may_remove(row, entry, caller),
        )
        for row in rows
    ]
