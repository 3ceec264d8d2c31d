"""Readiness and metrics."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Annotated

import prometheus_client
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse

from opscope.web.context import TheSite
from opscope.web.problems import documented
from opscope.web.schemas.models import Health

router = APIRouter(tags=["Public"])

_log = logging.getLogger(__name__)
_PATIENCE_SECONDS = 3


class Readiness:
    """Anyone may ask, so all who ask at once share one try of each probe, however long it hangs."""

    def __init__(self, probes: dict[str, Callable[[], object]], seconds: float = _PATIENCE_SECONDS) -> None:
        self._probes = probes
        self._seconds = seconds
        self._tries: dict[str, asyncio.Future[bool]] = {}

    async def failing(self) -> list[str]:
        for name in self._probes:
            if name not in self._tries or self._tries[name].done():
                self._tries[name] = asyncio.wrap_future(self._start(name))
        tries = dict(self._tries)
        await asyncio.wait(tries.values(), timeout=self._seconds)
        for name, outcome in tries.items():
            if not outcome.done():
                _log.warning("not ready", extra={"part": name, "cause": f"no answer in {self._seconds} s"})
        return [name for name, outcome in tries.items() if not (outcome.done() and outcome.result())]

    def _start(self, name: str) -> Future[bool]:
        outcome: Future[bool] = Future()

        def probe() -> None:
            try:
                self._probes[name]()
            except Exception as error:
                _log.warning("not ready", extra={"part": name, "cause": f"{type(error).__name__}: {error}"})
                outcome.set_result(False)
            else:
                outcome.set_result(True)

        # A thread of its own, so that a busy server still answers and a hung probe does not delay a stop.
        threading.Thread(target=probe, daemon=True).start()
        return outcome


async def _readiness(request: Request, site: TheSite) -> Readiness:
    state = request.app.state
    if not hasattr(state, "readiness"):
        state.readiness = Readiness(site.library.probes())
    readiness: Readiness = state.readiness
    return readiness


@router.get("/readyz", responses=documented(503))
async def ready(readiness: Annotated[Readiness, Depends(_readiness)]) -> Health:
    """Answers 200 if the database and the storage do, and otherwise 503. Needs no sign-in."""
    if failing := await readiness.failing():
        raise HTTPException(503, f"The server cannot use its {' or its '.join(failing)}.")
    return Health(status="ok")


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401, 403))
async def metrics() -> Response:
    """This process's counters, in Prometheus's text format. Any account may read them."""
    text = await asyncio.to_thread(prometheus_client.generate_latest)
    return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")
