"""Worker processes that start with the server, and are replaced when they die or are stopped."""

import asyncio
import contextlib
import errno
import os
import sqlite3
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from opscope.ir import ReadError
from opscope.ir.original import Fetch
from opscope.pipeline import platform
from opscope.pipeline.capacity import export_places
from opscope.pipeline.messages import (
    IN_BACKGROUND,
    MOST_NEEDED,
    Analyse,
    Build,
    Caps,
    Compare,
    Cut,
    DamagedBundle,
    DiskFull,
    Done,
    Export,
    FindModels,
    Job,
    LocateWeights,
    MatchData,
    Need,
    Product,
    ReadWeight,
    Reply,
    Report,
    ScanValues,
    Sketch,
    Sketched,
    Summary,
    Unreadable,
    WeightAnswer,
    WeightSpans,
    WriteOutline,
    out_of_memory,
    past_limit,
)

T = TypeVar("T")
OnReport = Callable[[Report], None]
Fetches = Sequence[Fetch | None]  # for each of a job's models
_REPLIES: msgspec.json.Decoder[Reply] = msgspec.json.Decoder(Reply)
_LONGEST_REPLY = 2**26
_MEMORY_CHECK_SECONDS = 0.05
_CANNOT_START = "The server cannot start a worker process; its log has details."
_QUICK_BUNDLE_BYTES = 2**20  # a few thousand operators: any job on it takes about a second at most
_QUICK_WEIGHT_BYTES = 2**28


class Unavailable(Exception):
    """No worker can take a job, through no fault of the model."""


class _Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self.started = False
        self.claimed = asyncio.Event()

    async def reply(self) -> Reply | None:
        """None once the process has ended."""
        assert self.process.stdout
        line = await self.process.stdout.readline()
        return _REPLIES.decode(line) if line.endswith(b"\n") else None

    async def take(self, job: Job) -> bool:
        """False if the process ended while it was idle."""
        assert self.process.stdin
        if self.process.returncode is not None:
            return False
        self.process.stdin.write(msgspec.json.encode(job) + b"\n")
        return await self.reply() is not None

    async def supply(self, need: Need, fetches: Fetches) -> None:
        """A failure ends the job, so that nothing is cached which lacks values by mere bad luck."""
        assert self.process.stdin
        fetch = fetches[need.model] if 0 <= need.model < len(fetches) else None
        if fetch is None or need.offset < 0 or need.length > MOST_NEEDED:
            raise ReadError("its reader asked for a range that is not the model's")
        piece = await asyncio.to_thread(lambda: b"".join(fetch(need.name, need.offset, need.length)))
        self.process.stdin.write(msgspec.json.encode(piece) + b"\n")

    async def outgrows(self, memory_bytes: int) -> None:
        """Returns only if the process passes that much memory, and then ends it."""
        while platform.memory_used(self.process.pid) <= memory_bytes:
            await asyncio.sleep(_MEMORY_CHECK_SECONDS)
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()

    async def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()
        await self.process.wait()


class Pool:
    """Jobs raise `ReadError`, `OSError` for a full disk, or `sqlite3.DatabaseError` for a damaged bundle.

    Cancelling one ends its worker. Slow jobs are kept out of the way of quick ones: large analyses leave
    one worker free, and a large export gets a process of its own, which runs when no view wants the core.
    """

    def __init__(self, size: int, caps: Caps) -> None:
        self._size = size
        self._caps = caps
        self._idle: asyncio.Queue[_Worker | None] = asyncio.Queue()  # None once closed
        self._keepers: list[asyncio.Task[None]] = []
        self._analyses = asyncio.Semaphore(max(size - 1, 1))
        self._exports = asyncio.Semaphore(export_places(size))
        self._exporters: set[_Worker] = set()
        self._closed = False
        self.waiting = self.running = 0  # jobs

    async def __aenter__(self) -> Self:
        self._keepers.append(asyncio.create_task(self._keep(await self._spawn())))
        await asyncio.sleep(0)  # a keeper cancelled before its first step would leave its worker running
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def fill(self) -> None:
        """Start the other workers. One starts alone, since on few cores they would hold up the first view."""
        while not self._closed and len(self._keepers) < self._size:
            self._keepers.append(asyncio.create_task(self._keep()))

    async def close(self) -> None:
        self._closed = True
        self._idle.put_nowait(None)
        for keeper in self._keepers:
            keeper.cancel()
        stops = [worker.stop() for worker in self._exporters]
        await asyncio.gather(*self._keepers, *stops, return_exceptions=True)

    async def build(self, name: str, source: Path, alone: bool, target: Path, on_report: OnReport) -> Summary:
        job = Build(name, os.fsencode(source), alone, os.fsencode(target))
        return msgspec.convert(await self._run(job, on_report), Summary)

    async def sketch(self, name: str, outline: Path, target: Path) -> Sketched:
        job = Sketch(name, os.fsencode(outline), os.fsencode(target))
        return msgspec.convert(await self._run(job), Sketched, str_keys=True)

    async def analyse(
        self, name: str, bundle: Path, dims: dict[str, int], product: Product, target: Path, scan: bytes = b""
    ) -> None:
        job = Analyse(name, os.fsencode(bundle), dims, product, os.fsencode(target), scan)
        await self._run_by_size(job, _is_large(job.bundle), is_export=product == "graph")

    async def compare(self, job: Compare, model_bytes: int, fetches: Fetches = ()) -> None:
        is_large = model_bytes > _QUICK_WEIGHT_BYTES or any(_is_large(side.bundle) for side in job.sides)
        await self._run_by_size(job, is_large or any(fetches), job.product == "document", fetches)

    async def export(self, job: Export) -> None:
        await self._run_by_size(job, _is_large(job.bundle), is_export=True)

    async def cut(self, job: Cut, model_bytes: int) -> str:
        async with (
            self._one_of(self._analyses) if model_bytes > _QUICK_WEIGHT_BYTES else contextlib.nullcontext()
        ):
            return str(await self._run(job))

    async def find_models(self, name: str, folder: Path) -> list[Path]:
        found = msgspec.convert(await self._run(FindModels(name, os.fsencode(folder))), list[bytes])
        return [Path(os.fsdecode(path)) for path in found]

    async def read_weight(self, job: ReadWeight, fetch: Fetch | None = None) -> WeightAnswer:
        async with self._one_of(self._analyses) if fetch else contextlib.nullcontext():
            return msgspec.convert(await self._run(job, fetches=[fetch]), WeightAnswer)

    async def write_outline(self, job: WriteOutline, fetch: Fetch) -> None:
        async with self._one_of(self._analyses):
            await self._run(job, fetches=[fetch])

    async def scan_values(self, job: ScanValues, model_bytes: int, bundle: Path) -> None:
        """A long one runs apart, so that no analysis waits for it."""
        is_large = model_bytes > _QUICK_WEIGHT_BYTES or (bundle.exists() and _is_large(os.fsencode(bundle)))
        await self._run_by_size(job, is_large, is_export=True)

    async def locate_weights(self, job: LocateWeights) -> WeightSpans:
        return msgspec.convert(await self._run(job), WeightSpans)

    async def match_data(self, job: MatchData) -> None:
        await self._run(job)

    async def _spawn(self, *arguments: str) -> _Worker:
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",  # the working folder may hold a stranger's model, so nothing is imported from it
            "-m",
            "opscope.pipeline.worker",
            msgspec.json.encode(self._caps).decode(),
            *arguments,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            # Each thread's buffer counts against the cap.
            env=platform.worker_environment() | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C reaches the server alone
            limit=_LONGEST_REPLY,
        )
        return _Worker(process)

    async def _keep(self, first: _Worker | None = None) -> None:
        """Keep one place in the pool filled."""
        worker = first or await self._respawn()
        failures = 0
        try:
            while True:
                worker.started = await worker.reply() is not None
                failures = 0 if worker.started else failures + 1
                if worker.started:
                    self._idle.put_nowait(worker)
                elif failures > 1:
                    # Starting again and again would not help. Fail one job, and try once more for the next.
                    self._idle.put_nowait(worker)
                    await worker.claimed.wait()
                await worker.process.wait()
                worker = await self._respawn()
        finally:
            await worker.stop()

    async def _respawn(self) -> _Worker:
        while True:
            try:
                return await self._spawn()
            except OSError:  # out of memory or descriptors, which passes
                await asyncio.sleep(1)

    async def _claim(self) -> _Worker:
        if self.running or self.waiting > 1:  # this job is not the only one
            self.fill()
        worker = await self._idle.get()
        if worker is None or self._closed:
            self._idle.put_nowait(None)
            raise Unavailable("The server is stopping.")
        worker.claimed.set()
        if not worker.started:
            raise Unavailable(_CANNOT_START)
        return worker

    async def _wait(self, turn: Awaitable[T]) -> T:
        self.waiting += 1
        try:
            return await turn
        finally:
            self.waiting -= 1

    @contextlib.asynccontextmanager
    async def _one_of(self, places: asyncio.Semaphore) -> AsyncIterator[None]:
        await self._wait(places.acquire())
        try:
            yield
        finally:
            places.release()

    async def _run_by_size(self, job: Job, is_large: bool, is_export: bool, fetches: Fetches = ()) -> None:
        if not is_large:
            await self._run(job, fetches=fetches)
        else:
            async with self._one_of(self._exports if is_export else self._analyses):
                await (self._run_apart(job, fetches) if is_export else self._run(job, fetches=fetches))

    async def _run(self, job: Job, on_report: OnReport = lambda _: None, fetches: Fetches = ()) -> Any:
        on_report(Report("queued"))
        outcome = None
        while outcome is None:
            outcome = await self._attempt(await self._wait(self._claim()), job, on_report, fetches)
        return _result(job, outcome)

    async def _run_apart(self, job: Job, fetches: Fetches) -> None:
        worker = await self._spawn(IN_BACKGROUND)
        self._exporters.add(worker)
        try:
            has_started = not self._closed and await self._wait(worker.reply()) is not None
            outcome = await self._attempt(worker, job, lambda _: None, fetches) if has_started else None
        finally:
            self._exporters.remove(worker)
            await worker.stop()
        if outcome is None:
            raise Unavailable("The server is stopping." if self._closed else _CANNOT_START)
        _result(job, outcome)

    async def _attempt(
        self, worker: _Worker, job: Job, on_report: OnReport, fetches: Fetches
    ) -> Reply | None:
        """None if the worker never took the job."""
        outgrown = asyncio.create_task(worker.outgrows(self._caps.memory_bytes))
        self.running += 1
        try:
            async with asyncio.timeout(self._caps.seconds):
                if not await worker.take(job) and not outgrown.done():
                    return None
                while isinstance(reply := await worker.reply(), Report | Need):
                    if isinstance(reply, Need):
                        await worker.supply(reply, fetches)
                    else:
                        on_report(reply)
        except TimeoutError:
            await worker.stop()
            subject = "reading it" if isinstance(job, Build) else "it"
            excess = f"{subject} takes longer than {self._caps.seconds:g} s"
            return Unreadable(past_limit(excess, "max_parse_seconds"))
        except BaseException:
            await worker.stop()
            raise
        finally:
            self.running -= 1
            was_outgrown = not outgrown.cancel()
        if isinstance(reply, Done | Unreadable | DiskFull | DamagedBundle):
            if was_outgrown or platform.memory_used(worker.process.pid) > self._caps.memory_bytes:
                await worker.stop()  # what it holds would count against the next model
            elif worker not in self._exporters:
                self._idle.put_nowait(worker)
            return reply
        if was_outgrown:
            return out_of_memory(self._caps)
        if self._closed:
            raise Unavailable("The server is stopping.")
        return Unreadable(f"the process reading it {platform.describe_exit(await worker.process.wait())}")


def _is_large(bundle: bytes) -> bool:
    return Path(os.fsdecode(bundle)).stat().st_size > _QUICK_BUNDLE_BYTES


def _result(job: Job, outcome: Reply) -> Any:
    match outcome:
        case Done():
            return outcome.result
        case Unreadable():
            raise ReadError(outcome.cause, outcome.line, outcome.file or job.name)
        case DamagedBundle():
            raise sqlite3.DatabaseError("a bundle is damaged")
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
