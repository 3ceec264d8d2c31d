"""`opscope serve`."""

import asyncio
import contextlib
import signal
import socket
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from opscope.cli import listen
from opscope.cli.options import settings_from, with_flags
from opscope.library.errors import DataFolderError
from opscope.pipeline import platform
from opscope.pipeline.messages import Caps
from opscope.pipeline.pool import Pool
from opscope.settings import ServeSettings


@with_flags(ServeSettings)
@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False), metavar="[PATH]...")
def serve(paths: Sequence[Path], **flags: Any) -> None:
    """Serve the viewer, with any model files or folders named.

    They are read in place when first asked for. With exactly one model, the page opens on its graph.
    """
    settings = settings_from(ServeSettings, flags)
    if settings.auth:
        raise click.UsageError(
            "--auth needs accounts, which do not exist yet; serve on loopback or use --no-auth"
        )
    for path in paths:
        try:
            path.stat()
        except OSError as error:
            raise click.UsageError(f"{path}: {str(error.strerror).lower()}") from error
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # until the server takes both signals over
    try:
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(_run(settings, paths))
    except DataFolderError as error:
        raise click.ClickException(str(error)) from error


async def _run(settings: ServeSettings, paths: Sequence[Path]) -> None:
    address = listen.address_of(settings)

    def open_up() -> socket.socket:
        listener = listen.on(address, settings)
        url = listen.url_of(listener)
        click.echo(f"Opscope is at {url} (Ctrl-C stops it)")
        if settings.browser and platform.has_desktop():
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        return listener

    caps = Caps(settings.limits, settings.max_parse_seconds, int(settings.max_worker_bytes))
    async with Pool(settings.workers, caps) as pool:
        from opscope.web import server  # only now, so that the workers start up at the same time

        await server.run(settings, paths, pool, open_up)
