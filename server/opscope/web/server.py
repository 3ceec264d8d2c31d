"""Runs the app on uvicorn until a signal stops it."""

import asyncio
import contextlib
import gc
import inspect
import mimetypes
import socket
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import FrameType

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from opscope import examples
from opscope.hub.ids import ModelId
from opscope.library.hub_access import HubAccess
from opscope.library.library import Library
from opscope.pipeline.pool import Pool
from opscope.settings import ServeSettings
from opscope.web import assets
from opscope.web.app import Api, create_app
from opscope.web.context import Site
from opscope.web.middleware import logs, metrics
from opscope.web.middleware.proxy import behind_proxy
from opscope.web.middleware.request_log import Observed
from opscope.web.middleware.single_user import CONNECTION

_FIRST_VIEW_SECONDS = 1  # for which the processor is left to the first view
_GRACE_SECONDS = 2  # for transfers under way when the server is told to stop
_IDLE_SECONDS = 75  # past the 60 s of most proxies, which must not reuse a connection as it closes


class _Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state = {**self.app_state, CONNECTION: {}}  # each request gets a shallow copy


class _Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, pool: Pool, announce: Callable[[], None]) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                http=_Connection,
                log_config=None,
                access_log=False,
                proxy_headers=False,  # it would believe whatever reaches it from loopback
                lifespan="off",
                ws="none",
                server_header=False,
                timeout_keep_alive=_IDLE_SECONDS,
            )
        )
        self._pool = pool
        self._announce = announce

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._announce()
        await super().startup(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's own, this does not raise the signal again before the caller has tidied up."""
        self.force_exit = self.should_exit
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._pool.close()  # whoever waits for a parse gets an answer now
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


async def run(
    settings: ServeSettings,
    paths: Sequence[Path],
    pool: Pool,
    listener: socket.socket,
    announce: Callable[[], None],
    alone: bool,
    ids: Mapping[Path, ModelId],
) -> None:
    """`announce` is called once everything else is ready. `ids` is as `HubAccess.named`."""
    logs.configure(settings)
    metrics.watch(pool)
    library = Library(
        settings.data_dir,
        settings.max_cache_bytes,
        pool,
        paths,
        {examples.id_of(path.name): path for path in examples.files()},
        database_url=settings.database_url.get_secret_value(),
        storage_url=settings.storage_url,
        max_storage_bytes=settings.max_storage_bytes,
        trash_days=settings.trash_days if "trash_days" in settings.model_fields_set else None,
        hub=HubAccess(alone if settings.hub is None else settings.hub, alone, ids),
    )
    with contextlib.closing(library):
        api = Api(lazy=True)
        app = create_app(Site(settings, library, assets.example_cards()), api, alone)
        finishing = asyncio.create_task(_finish_starting(api, pool))
        try:
            await _Server(behind_proxy(Observed(app), settings), pool, announce).serve([listener])
        finally:
            finishing.cancel()


async def _finish_starting(api: Api, pool: Pool) -> None:
    """Whatever is needed sooner starts on demand."""
    await asyncio.sleep(_FIRST_VIEW_SECONDS)
    pool.fill()
    await run_in_threadpool(mimetypes.init)  # some request would wait for both
    while api.load_more():
        await asyncio.sleep(0.01)  # requests get their turn
    inspect.getsourcelines(
        Api.load_more
    )  # FastAPI does so at a route's first use, and the first time is slow
    gc.collect()  # which all that has made due, and a request would wait for
