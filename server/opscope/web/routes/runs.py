"""Running a model, and two against each other. A run ends when whoever asked for it hangs up."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, get_args

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from starlette.types import Receive, Scope, Send

from opscope.bundle import Bundle, page_types
from opscope.ir import Limits, ReadError
from opscope.library.access.errors import Forbidden
from opscope.library.entries import Entry
from opscope.library.errors import Explained
from opscope.library.names import label
from opscope.pipeline.runs import messages
from opscope.pipeline.runs.messages import ATOL, RTOL, InputFile, Inputs, Job, ModelFile, Run, RunDiff
from opscope.running import schema
from opscope.web.context import Dims, ModelId, Site, TheSite
from opscope.web.problems import documented
from opscope.web.routes import cut
from opscope.web.routes.diff import OtherId
from opscope.web.routes.download import PassingFile
from opscope.web.routes.own_data import receive_file
from opscope.web.routes.receive import receive_files, unless_disconnected
from opscope.web.schemas.runs import RunEvent

router = APIRouter(responses=documented(403, 404, 413, 422, 429, 503, 507))

_MAX_INPUT_BYTES = 2**30
_REPORT_SECONDS = 0.25
_BODY = {
    "requestBody": {
        "description": "Inputs: a `.npz` or `.npy` file, or zipped test data. Several files go as "
        "multipart/form-data, in parts named `file`. The seed makes the rest.",
        **cut.FILE,
    }
}

Rtol = Annotated[float, Query(ge=0, le=1e30, description="An output agrees up to this relative error.")]
Atol = Annotated[float, Query(ge=0, le=1e30, description="It also agrees if no element is off by more.")]


@dataclass
class _Asked:
    request: Request
    site: Site
    dims: dict[str, int]
    seed: int
    name: str

    @asynccontextmanager
    async def received(self) -> AsyncIterator[tuple[Path, Inputs]]:
        """A folder for the run, with the request's body in it."""
        async with self.site.library.scratch.folder() as work:
            yield work, Inputs(await self._files(work / "inputs"), self.dims, self.seed)

    async def _files(self, target: Path) -> list[InputFile]:
        headers = self.request.headers
        is_form = headers.get("content-type", "").lower().startswith("multipart/form-data")
        if is_form and int(headers.get("content-length", 0)) <= _MAX_INPUT_BYTES:
            target.mkdir()
            parts = await receive_files(self.request, target, Limits(max_file_bytes=_MAX_INPUT_BYTES))
            return [InputFile(label(each.name or self.name), os.fsencode(each.location)) for each in parts]
        await receive_file(
            self.request, self.name, target, _MAX_INPUT_BYTES
        )  # which refuses a large form too
        return [InputFile(self.name, os.fsencode(target))] if target.stat().st_size else []

    async def answer(
        self, entries: Sequence[Entry], job_for: Callable[[list[ModelFile], Inputs], Job], zipped: str = ""
    ) -> Response:
        async with AsyncExitStack() as folder:
            work, inputs = await folder.enter_async_context(self.received())
            running = self.site.runs.perform(entries, lambda files: job_for(files, inputs), work)
            await unless_disconnected(self.request, running)
            if zipped:
                return PassingFile(work / messages.ZIP, folder.pop_all(), "application/zip", filename=zipped)
            return PassingFile(work / messages.DOCUMENT, folder.pop_all(), "application/json")


async def _asked(
    request: Request,
    site: TheSite,
    dims: Dims,
    seed: Annotated[int, Query(ge=0, lt=2**53, description="For the inputs that are made.")] = 0,
    name: Annotated[str, Query(max_length=1024, description="The name of the file in the body.")] = "",
) -> _Asked:
    return _Asked(request, site, dims, seed, label(name or "the inputs"))


Asked = Annotated[_Asked, Depends(_asked)]


def _allowed(site: Site, *entries: Entry) -> tuple[Entry, ...]:
    if not site.settings.allows_runs:
        raise Forbidden(
            "This server runs no models. Its operator can allow that with --allow-run.", "run-off"
        )
    return entries


@router.post(
    "/api/v1/models/{model_id}/run", response_model=schema.RunDocument, tags=["Public"], openapi_extra=_BODY
)
async def run_model(asked: Asked, model_id: ModelId) -> Response:
    """Run the model once: each tensor's figures, each operator's time, and where it goes wrong."""
    entries = _allowed(asked.site, await asked.site.library.get(model_id))
    return await asked.answer(entries, lambda files, inputs: Run(files[0], inputs))


@router.post(
    "/api/v1/models/{model_id}/run/diff/{other_id}",
    response_model=schema.RunDiff,
    tags=["Public"],
    openapi_extra=_BODY,
)
async def run_diff(
    asked: Asked, model_id: ModelId, other_id: OtherId, rtol: Rtol = RTOL, atol: Atol = ATOL
) -> Response:
    """Run both models on the same inputs, and rank the operators that change the outputs."""
    library = asked.site.library
    entries = _allowed(asked.site, await library.get(model_id), await library.get(other_id))
    return await asked.answer(
        entries, lambda files, inputs: RunDiff((files[0], files[1]), inputs, rtol, atol)
    )


@router.post(
    "/api/v1/models/{model_id}/run/case",
    response_class=Response,
    responses={200: cut.FILE},
    tags=["Public"],
    openapi_extra=_BODY,
)
async def run_case(
    asked: Asked, model_id: ModelId, part: cut.Part, as_opened: cut.AsOpened = False
) -> Response:
    """A bug report: a zip of the model or a part of it, with its real inputs and outputs."""
    entries = _allowed(asked.site, await asked.site.library.get(model_id, fresh=not as_opened))
    name = cut.file_name(entries[0], "case.zip")
    return await asked.answer(entries, lambda files, inputs: Run(files[0], inputs, part), name)


@router.post(
    "/api/page/models/{model_id}/run", response_model=RunEvent, tags=["Internal"], openapi_extra=_BODY
)
async def run_for_page(asked: Asked, model_id: ModelId, rtol: Rtol = RTOL, atol: Atol = ATOL) -> Response:
    """Runs a model, or both of a comparison. The answer has one event on each line."""
    library = asked.site.library
    entry = await library.viewed(model_id, fresh=False)
    entries = _allowed(asked.site, *(entry.sides or [entry]))
    async with AsyncExitStack() as folder:
        work, inputs = await folder.enter_async_context(asked.received())

        def job_for(files: list[ModelFile]) -> Job:
            return RunDiff((files[0], files[1]), inputs, rtol, atol) if entry.sides else Run(files[0], inputs)

        async def result(on_progress: Callable[[float], None]) -> dict[str, object]:
            await asked.site.runs.perform(entries, job_for, work, on_progress)
            document = msgspec.Raw(await asyncio.to_thread((work / messages.DOCUMENT).read_bytes))
            return {
                "diff" if entry.sides else "run": document,
                "parents": await library.bundles.ask(entry, _parents),
            }

        return _Events(result, folder.pop_all())


def _parents(bundle: Bundle) -> dict[str, list[tuple[str, str]]]:
    return {tree: bundle.projection(tree).parents() for tree in get_args(page_types.TreeName)}


class _Events(Response):
    """Progress travels in the answer itself, since another replica might get a second request."""

    def __init__(
        self,
        result: Callable[[Callable[[float], None]], Awaitable[dict[str, object]]],
        folder: AsyncExitStack,
    ) -> None:
        # Neither gzip nor a proxy is to hold lines back.
        headers = {"Cache-Control": "no-store", "Content-Encoding": "identity", "X-Accel-Buffering": "no"}
        super().__init__(None, 200, headers, "application/x-ndjson")
        del self.headers["Content-Length"]
        self._result = result
        self._folder = folder
        self._done: float | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def tell(event: object, is_last: bool = False) -> None:
            line = msgspec.json.encode(event) + b"\n"
            await send({"type": "http.response.body", "body": line, "more_body": not is_last})

        async with self._folder:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            task, left = asyncio.ensure_future(self._last_event()), asyncio.ensure_future(receive())
            try:
                while not (task.done() or left.done()):
                    await tell({"done": self._done})
                    await asyncio.wait(
                        [task, left], timeout=_REPORT_SECONDS, return_when=asyncio.FIRST_COMPLETED
                    )
            finally:
                left.cancel()
                task.cancel()
                await asyncio.wait([task])
            if not task.cancelled():
                await tell(task.result(), is_last=True)

    async def _last_event(self) -> dict[str, object]:
        try:
            return await self._result(lambda done: setattr(self, "_done", done))
        except (ReadError, Explained) as error:
            return {"error": str(error).encode(errors="replace").decode()}
