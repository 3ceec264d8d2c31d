"""A model's saved views and comments."""

from collections.abc import Sequence
from typing import Any

import msgspec
from fastapi import APIRouter
from sqlalchemy import Row

from opscope.bundle import Bundle
from opscope.bundle.views import Link
from opscope.library import notes, pins, receipts
from opscope.library.access.caller import Caller
from opscope.library.entries import Entry
from opscope.library.schema import comments, saved_views
from opscope.web.context import ModelId, TheCaller, TheSite
from opscope.web.library_schemas import Comment, NewComment, NewView, RequestKey, SavedView
from opscope.web.page_api import View
from opscope.web.problems import documented

router = APIRouter(
    prefix="/api/page/models/{model_id}", tags=["Internal"], responses=documented(403, 404, 422, 503)
)


@router.get("/views")
async def list_views(site: TheSite, caller: TheCaller, model_id: ModelId) -> list[SavedView]:
    """Oldest first."""
    entry = await site.library.get(model_id)
    return [_saved(row, entry, caller) for row in await site.library.read(notes.of, saved_views, entry)]


@router.post("/views", status_code=201, responses=documented(409, 507))
async def save_view(
    site: TheSite, caller: TheCaller, model_id: ModelId, body: NewView, key: RequestKey = ""
) -> SavedView:
    """Keep the viewer's address under a name."""
    entry = await site.library.get(model_id)
    receipt = receipts.of(key, caller.name, entry.id, body)
    row = await site.library.write(notes.add, saved_views, entry, caller, body.model_dump(), receipt)
    return _saved(row, entry, caller)


@router.delete("/views/{view_id}", status_code=204)
async def delete_view(site: TheSite, caller: TheCaller, model_id: ModelId, view_id: str) -> None:
    """For its author, or an admin of the project."""
    await site.library.write(notes.remove, saved_views, await site.library.get(model_id), caller, view_id)


@router.get("/comments")
async def list_comments(view: View, caller: TheCaller) -> list[Comment]:
    """Oldest first, each placed in the tree that is asked for."""
    entry = await view.site.library.get(view.model_id, fresh=False)
    rows = await view.site.library.read(notes.of, comments, entry)
    return await _placed(rows, view, entry, caller) if rows else []


@router.post("/comments", status_code=201, responses=documented(409, 507))
async def add_comment(view: View, caller: TheCaller, body: NewComment, key: RequestKey = "") -> Comment:
    """Pin a comment to a node or scope."""
    library = view.site.library
    entry = await library.get(view.model_id, fresh=False)
    pin = await library.bundles.ask(entry, lambda bundle: pins.pin(view.of(bundle), body.box))
    texts = {"text": body.text, "pin": msgspec.json.encode(pin).decode()}
    row = await library.write(
        notes.add, comments, entry, caller, texts, receipts.of(key, caller.name, entry.id, body)
    )
    return (await _placed([row], view, entry, caller))[0]


@router.delete("/comments/{comment_id}", status_code=204)
async def delete_comment(site: TheSite, caller: TheCaller, model_id: ModelId, comment_id: str) -> None:
    """For its author, or an admin of the project."""
    await site.library.write(notes.remove, comments, await site.library.get(model_id), caller, comment_id)


def _saved(row: Row[Any], entry: Entry, caller: Caller) -> SavedView:
    deletable = notes.may_remove(row, entry, caller)
    return SavedView(id=row.id, name=row.name, query=row.query, author=row.author, deletable=deletable)


async def _placed(rows: Sequence[Row[Any]], view: View, entry: Entry, caller: Caller) -> list[Comment]:
    def place(bundle: Bundle) -> dict[str, tuple[Link, list[str]]]:
        projection = view.of(bundle)
        return {pin: pins.place(projection, msgspec.json.decode(pin)) for pin in {row.pin for row in rows}}

    places = await view.site.library.bundles.ask(entry, place)
    return [
        Comment(
            id=row.id,
            author=row.author,
            created=row.created,
            text=row.text,
            on=places[row.pin][0],
            within=places[row.pin][1],
            deletable=notes.may_remove(row, entry, caller),
        )
        for row in rows
    ]
