"""Gathers the pieces of an upload that its graph needs, and lists the model before its weights arrive."""

import asyncio
import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection

from opscope.ir import ReadError
from opscope.ir.original import Absence
from opscope.library import catalogue, listing, names, receipts, transfer_rows
from opscope.library.entries import ModelFile
from opscope.library.errors import Conflict
from opscope.library.library import Library, Parsed
from opscope.library.listing import Listed
from opscope.library.threads import transfer as in_thread
from opscope.library.transfer_rows import Plan
from opscope.parsing.partial import Wanted
from opscope.parsing.pieces import CANNOT_SPLIT, MOST_BYTES, MOST_ROUNDS, TOO_LARGE, Pieces
from opscope.pipeline.messages import Sketched

Piece = tuple[int, int, bytes]  # a file's position in the plan, an offset and the bytes there
_KEPT_SECONDS = 120
_MOST_KEPT_BYTES = 2 * MOST_BYTES


class More(NamedTuple):
    """The graph needs more."""

    wanted: dict[int, Wanted]  # by the file's position
    token: str  # stands for the pieces so far, on this replica and for a while
    most_bytes: int  # that are worth sending


@dataclass
class _Draft:
    plan: Plan
    weights: Absence
    files: list[Pieces]
    rounds: int = 0

    @property
    def size(self) -> int:
        return sum(file.held.size for file in self.files)

    @property
    def room(self) -> int:
        """Past half of the model, sending all of it takes little longer."""
        return min(MOST_BYTES, self.plan.size // 2 if self.weights == "arriving" else MOST_BYTES) - self.size


class Sketches:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._drafts: dict[str, _Draft] = {}  # by token, the oldest first

    async def add(
        self, plan: Plan, weights: Absence, pieces: Iterable[Piece], after: str, request_key: str
    ) -> Listed | More | None:
        """None if the model has to be sent whole. If its weights are withheld, raises ReadError instead."""
        draft = self._continued(after, plan, weights) if after else None
        draft = draft or _Draft(plan, weights, list(map(Pieces, plan.sizes)))
        before = draft.size
        for number, offset, piece in pieces:
            draft.files[number].add(offset, piece)
        # A damaged message cannot be walked, and asking again would not change that.
        draft.rounds = MOST_ROUNDS[weights] if after and draft.size == before else draft.rounds + 1
        await self._library.check_room(plan.size if weights == "arriving" else draft.size)
        inner, entry, name = names.in_outline(plan.names)
        async with self._library.scratch.folder() as work:
            try:
                if draft.size > MOST_BYTES:
                    raise ReadError(TOO_LARGE, file=name)
                outline = await in_thread(_write, draft, inner, entry, work / "0")
                sketched = await self._library.pool.sketch(name, outline.location, work / "bundle")
                if sketched.wanted:
                    return self._more(draft, {inner.index(n): w for n, w in sketched.wanted.items()}, name)
            except ReadError:
                if weights == "withheld":
                    raise
                return None
            return await self._list(draft, outline, sketched, work, request_key)

    def _continued(self, token: str, plan: Plan, weights: Absence) -> _Draft:
        draft = self._drafts.get(token)
        if not draft or (draft.plan, draft.weights) != (plan, weights):  # the plan names its owner too
            raise Conflict("This server does not have the earlier pieces. Send them all.", "pieces-gone")
        return self._drafts.pop(token)

    def _more(self, draft: _Draft, wanted: dict[int, Wanted], name: str) -> More:
        if draft.rounds >= MOST_ROUNDS[draft.weights]:
            raise ReadError(CANNOT_SPLIT, file=name)
        if sum(length for each in wanted.values() for _, length in each.ranges) > draft.room:
            raise ReadError(TOO_LARGE, file=name)
        self._drafts[token := secrets.token_hex(16)] = draft
        asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._drafts.pop, token, None)
        while sum(each.size for each in self._drafts.values()) > _MOST_KEPT_BYTES:
            del self._drafts[next(iter(self._drafts))]
        return More(wanted, token, draft.room)

    async def _list(
        self, draft: _Draft, outline: ModelFile, sketched: Sketched, work: Path, request_key: str
    ) -> Listed:
        """The outline is stored as any file is, so its bundle is named by the outline's own bytes."""
        library, plan, about, summary = self._library, draft.plan, draft.plan.about, sketched.summary
        assert summary
        name = names.of_upload(plan.names, sketched.found)
        is_nameless = not about.name and name == names.counted(plan.names)
        about = replace(
            about, name=about.name or names.as_typed(name), separate=about.separate or is_nameless
        )
        if draft.weights == "withheld":
            about = replace(about, receipt=receipts.of(request_key, about.owner, outline.sha256, about))

        def enter(connection: Connection, content: str, size: int) -> str:
            size = plan.size if draft.weights == "arriving" else size
            library.uploads.check_room_in(connection, size)
            model_id = catalogue.add(connection, about, summary, content, size, draft.weights)
            if draft.weights == "arriving":
                transfer_rows.add(connection, plan, model_id)
            return model_id

        derived = library.sources.derived_in(work)
        try:
            return await library.store_by(Parsed(name, [outline], summary, work / "bundle", derived), enter)
        except catalogue.Repeated as earlier:
            return await library.read(listing.one, earlier.model_id)


def _write(draft: _Draft, inner: list[str], entry: str, target: Path) -> ModelFile:
    from opscope.loading import outlines  # slow to import

    outlines.write_upload(target, entry, dict(zip(inner, draft.files, strict=True)), draft.weights)
    with target.open("rb") as file:
        return ModelFile("outline.zip", hashlib.file_digest(file, "sha256").hexdigest(), file.tell(), target)
