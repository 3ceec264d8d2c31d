"""Takes in a transfer's bytes, and stores its model once all have arrived."""

import asyncio
import contextlib
import filecmp
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace
from sqlalchemy import Connection

from opscope.ir import ReadError
from opscope.library import catalogue, transfer_rows
from opscope.library.entries import Entry, ModelFile
from opscope.library.errors import Conflict, Gone, NotStored, TooLong, TooSmall, UnknownTransfer
from opscope.library.library import Library
from opscope.library.parts import Lost, Writer
from opscope.library.schema import models, transfers
from opscope.library.threads import transfer as in_thread
from opscope.library.transfer_rows import Plan, Transfer

_BATCH_BYTES, _BATCH_SECONDS = 2**22, 1  # handed to a thread at a time, while the next batch arrives
_UNSECURED_SECONDS = 5  # the most that a crash can lose
_SILENT_SECONDS = 60
_LAST_USE_SECONDS = 60  # after which no request still works with an outline's bundle
_MOST_SMALL_PARTS, _SMALL_BYTES = 10_000, 2**20  # in a bucket, each is an object and a name in the catalogue
_TOO_SMALL = f"This upload has {_MOST_SMALL_PARTS:,} parts already. Send the rest at least 1 MiB at a time."
_CHANGED = "The file changed while it was being sent, so it was not stored. Upload it again."
_LOST = "The server has lost the part that had arrived, so the model was not stored. Upload it again."


@dataclass
class _Turn:
    """A request's hold on a transfer. A sender that comes back takes it from its own dead connection."""

    is_wanted: bool = False
    patience: asyncio.Timeout | None = None  # while it waits for bytes
    over: asyncio.Event = field(default_factory=asyncio.Event)

    def give_way(self) -> None:
        self.is_wanted = True
        if self.patience and not self.patience.expired():
            self.patience.reschedule(0)

    async def batch(self, body: AsyncIterator[bytes], into: list[bytes]) -> bool:
        """False if no more will come."""
        size, started = 0, time.monotonic()
        try:
            async with asyncio.timeout(0 if self.is_wanted else _SILENT_SECONDS) as self.patience:
                async for chunk in body:
                    into.append(chunk)
                    size += len(chunk)
                    if size >= _BATCH_BYTES or time.monotonic() - started > _BATCH_SECONDS:
                        return not self.is_wanted
        except TimeoutError:
            pass
        finally:
            self.patience = None
        return False


class _Intake:
    """One request's bytes. Its methods block."""

    def __init__(self, library: Library, transfer: Transfer, writer: Writer) -> None:
        self.transfer = transfer
        self._database, self._writer = library.database, writer
        self._position, self._secured = transfer.received, time.monotonic()

    def add(self, batch: list[bytes], is_last: bool) -> None:
        self._position += sum(map(len, batch))
        if self._position > self.transfer.plan.size:
            raise TooLong(self.transfer.plan.size)
        self._writer.write(batch)
        added = self._position - self.transfer.received
        is_due = is_last or time.monotonic() - self._secured > _UNSECURED_SECONDS
        if not (added and is_due):
            return
        if not self._is_too_small(added):
            self._secure()
        elif is_last:
            raise TooSmall(_TOO_SMALL)

    def _secure(self) -> None:
        part = self._writer.secure()
        with self._database.writing() as connection:
            self.transfer = transfer_rows.advance(connection, self.transfer, self._position, part)
        self._writer.confirm()
        self._secured = time.monotonic()

    def _is_too_small(self, added: int) -> bool:
        is_crowded = len(self.transfer.parts) >= _MOST_SMALL_PARTS
        return is_crowded and added < _SMALL_BYTES and self._position < self.transfer.plan.size


class Transfers:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._turns: dict[str, _Turn] = {}

    async def begin(self, plan: Plan) -> Transfer:
        """Its declared size counts towards the library's limit from now on."""

        def add(connection: Connection) -> Transfer:
            self._library.uploads.check_room_in(connection, plan.size)
            return transfer_rows.add(connection, plan)

        await self._library.check_room(plan.size)
        return await self._library.write(add)

    async def receive(self, transfer: Transfer, offset: int, body: AsyncIterator[bytes]) -> Transfer:
        """Keeps all that `body` gives, however early it ends. With the last byte, stores the model."""
        library = self._library
        async with self._turn(transfer.id) as turn, library.scratch.folder() as work:
            transfer = await self._at(transfer, offset)
            if transfer.state == "stored":
                return transfer
            writer = await in_thread(library.uploads.parts.open, transfer, work)
            try:
                if (await self._at(transfer, offset)).received != transfer.received:  # now that it is ours
                    raise _wrong_offset(offset)
                if transfer.received < transfer.plan.size:
                    transfer = await _pump(_Intake(library, transfer, writer), turn, body)
                if transfer.received == transfer.plan.size:
                    await self._finish(transfer, await in_thread(writer.gather, transfer), work)
            except Lost:
                await self._fail(transfer, _LOST)
                raise Gone(_LOST, "upload-lost") from None
            except (NotStored, ReadError) as error:
                await self._fail(transfer, str(error))
                raise
            except UnknownTransfer:  # deleted meanwhile
                await library.write(transfer_rows.release_parts, [transfer.id])
                raise
            finally:
                writer.close()
            return await self._now(transfer)

    async def remove(self, transfer: Transfer) -> None:
        """With its model, unless that is stored."""
        await self._library.write(transfer_rows.remove, transfers.c.id == transfer.id)
        await self._library.purge((models.c.id == transfer.model_id) & transfer_rows.abandoned_models())
        await in_thread(self._library.uploads.collect)

    @contextlib.asynccontextmanager
    async def _turn(self, id: str) -> AsyncIterator[_Turn]:
        while earlier := self._turns.get(id):
            earlier.give_way()
            await earlier.over.wait()
        turn = self._turns[id] = _Turn()
        try:
            yield turn
        finally:
            del self._turns[id]
            turn.over.set()

    async def _now(self, transfer: Transfer) -> Transfer:
        return await self._library.read(transfer_rows.get, transfer.id, transfer.plan.about.owner)

    async def _at(self, transfer: Transfer, offset: int) -> Transfer:
        transfer = await self._now(transfer)
        if transfer.failure:
            raise Gone(transfer.failure)
        if offset != transfer.offset:
            raise _wrong_offset(offset)
        return transfer

    async def _fail(self, transfer: Transfer, cause: str) -> None:
        def fail(connection: Connection) -> None:
            transfer_rows.end(connection, transfer, "failed", failure=cause.replace("\0", "\ufffd"))

        await self._library.write(fail)
        await in_thread(self._library.uploads.collect)

    async def _finish(self, transfer: Transfer, files: list[ModelFile], work: Path) -> None:
        library, about = self._library, transfer.plan.about
        shown = None
        if transfer.model_id:
            shown = catalogue.entry_of(await library.read(catalogue.find, transfer.model_id, True))
            await self._check_against(shown, files, work / "shown")
        parsed = await library.parse(files, work, lambda _: None, is_counted=True)
        redrawn = shown is not None and await self._differs(shown, parsed.bundle)
        separate = about.separate or (parsed.is_nameless and not about.name)
        about = replace(about, name=about.name or parsed.name, separate=separate)

        def enter(connection: Connection, content: str, size: int) -> str:
            model_id = shown.id if shown else catalogue.add(connection, about, parsed.summary, content, size)
            transfer_rows.end(connection, transfer, "stored", model_id=model_id, redrawn=redrawn)
            if shown:
                catalogue.complete(connection, model_id, parsed.summary, content)
            return model_id

        await library.store_by(parsed, enter, replaced=shown.content if shown else None)
        await in_thread(library.uploads.collect)
        if shown:
            asyncio.get_running_loop().call_later(_LAST_USE_SECONDS, library.bundles.drop, shown.content)

    async def _check_against(self, shown: Entry, files: list[ModelFile], work: Path) -> None:
        from opscope.loading import outlines  # slow to import

        work.mkdir()
        outline, _ = await self._library.bundles.local_source(shown, work)
        if not await in_thread(outlines.is_of, outline, [file.location for file in files]):
            raise NotStored(_CHANGED, "changed-on-the-way")

    async def _differs(self, shown: Entry, bundle: Path) -> bool:
        def compare(earlier: Path) -> bool:
            return not filecmp.cmp(earlier, bundle, shallow=False)

        return await self._library.bundles.using(shown, lambda earlier: in_thread(compare, earlier))


async def _pump(intake: _Intake, turn: _Turn, body: AsyncIterator[bytes]) -> Transfer:
    writing = asyncio.ensure_future(asyncio.sleep(0))
    has_more = True
    while has_more:
        batch: list[bytes] = []
        try:
            has_more = await turn.batch(body, batch)
        finally:
            await writing
        writing = asyncio.ensure_future(in_thread(intake.add, batch, not has_more))
    await writing
    return intake.transfer


def _wrong_offset(offset: int) -> Conflict:
    return Conflict(
        f"The upload does not stand at byte {offset:,}. Ask for its offset again.", "upload-offset"
    )
