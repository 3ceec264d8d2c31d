"""Runs models for a server, a few at a time and each in a process of its own. Nothing of a run is kept."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from opscope.ir import ReadError
from opscope.library.access.errors import TooMany
from opscope.library.entries import Entry
from opscope.library.value_requests import Values
from opscope.pipeline.runs.messages import Caps, Job, ModelFile, RunError
from opscope.pipeline.runs.process import CHECK_SECONDS, Process

_MOST_WAITING = 20


class Runs:
    def __init__(self, values: Values, caps: Caps, places: int) -> None:
        self._values = values
        self._caps = caps
        self._places = asyncio.Semaphore(places)
        self._waiting = 0

    async def perform(
        self,
        entries: Sequence[Entry],
        job_for: Callable[[list[ModelFile]], Job],
        work: Path,
        on_progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        """Leaves the job's files in `work`. Raises ReadError. Cancelling it ends the process."""
        async with self._turn():
            files = [await self._values.whole(entry, work / str(at)) for at, entry in enumerate(entries)]
            try:
                with Process(job_for(files), self._caps, work) as process:
                    while not process.has_ended():
                        on_progress(process.done)
                        await asyncio.sleep(CHECK_SECONDS)
            except RunError as error:
                raise ReadError(str(error)) from None
        for entry in entries:
            self._values.check_unchanged(entry)

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        if self._waiting >= _MOST_WAITING:
            raise TooMany(f"{_MOST_WAITING} runs are already waiting.", 30)
        self._waiting += 1
        try:
            await self._places.acquire()
        finally:
            self._waiting -= 1
        try:
            yield
        finally:
            self._places.release()
