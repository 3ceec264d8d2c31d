"""`opscope serve`."""

import asyncio
import contextlib
import functools
import gc
import os
import signal
import threading
import webbrowser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from opscope import urls
from opscope.cli import accounts, listen, privacy
from opscope.cli.options import settings_from, with_flags
from opscope.hub import ids
from opscope.ir import Limits
from opscope.ir.collector import collector_off
from opscope.library.errors import DataFolderError
from opscope.pipeline import platform
from opscope.pipeline.capacity import default_worker_bytes
from opscope.pipeline.messages import Caps
from opscope.pipeline.pool import Pool
from opscope.settings import ServeSettings


@with_flags(ServeSettings)
@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False), metavar="[PATH]...")
def serve(paths: Sequence[Path], **flags: Any) -> None:
    """Serve the viewer, with any model files, folders or `hf://` ids named.

    They are read in place when first asked for. With exactly one model, the page opens on its graph.
    """
    settings = settings_from(ServeSettings, flags)
    named = {path: _by_id(path, settings.limits) for path in paths if ids.is_id(str(path))}
    paths = [named[path][0] if path in named else path for path in paths]
    for path in paths:
        try:
            path.stat()
        except OSError as error:
            raise click.UsageError(f"{path}: {str(error.strerror).lower()}") from error
    if settings.database_url or settings.storage_url or settings.oidc_client_secret:
        platform.guard_memory()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin at first
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # until the server takes both signals over
    try:
        with contextlib.suppress(KeyboardInterrupt), privacy.private_files(settings.data_dir):
            asyncio.run(_run(settings, paths, dict(named.values())))
    except DataFolderError as error:
        raise click.ClickException(str(error)) from error


def _by_id(path: Path, limits: Limits) -> tuple[Path, ids.ModelId]:
    from opscope.hub import cache

    found = cache.find(ids.parse(str(path)), limits)
    return found.path.absolute(), found.id


async def _run(given: ServeSettings, paths: Sequence[Path], named: Mapping[Path, ids.ModelId]) -> None:
    address = listen.address_of(given)
    memory_bytes = int(
        given.max_worker_bytes or default_worker_bytes(given.workers, with_runs=given.allows_runs)
    )
    caps = Caps(given.limits, given.max_parse_seconds, memory_bytes)
    async with Pool(given.workers, caps) as pool:
        # A browser starts up meanwhile, and its request waits in the socket's queue.
        with listen.on(address, given) as listener:
            url = listen.url_of(listener)
            if given.browser and platform.has_desktop():
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            with collector_off():
                from opscope.web import server  # only now, so that the worker starts up at the same time

                gc.freeze()  # modules stay, so no collection need look at them, not even the last

            settings = listen.decided(given, address, given.auth is None and accounts.exist(given))
            alone = given.auth is None and not settings.auth
            announce = functools.partial(_announce, settings, address, url)
            await server.run(settings, paths, pool, listener, announce, alone, named)


def _announce(settings: ServeSettings, address: str, url: str) -> None:
    lines = [f"Opscope is at {url} (Ctrl-C stops it)"]
    if settings.auth and (secret := accounts.prepare_sign_in(settings)):
        # After the #, it reaches no proxy's log.
        link = f"{settings.public_url or url.removesuffix('/')}/setup#{secret}"
        lines.append(f"Create the administrator at {link} (it works once, within 30 minutes)")
    if not (settings.auth or urls.is_loopback(address)):
        lines.append("Sign-in is off: whoever reaches this address can read, upload and delete models.")
    if settings.oidc_issuer and not settings.oidc_domains:
        lines.append("Single sign-on admits nobody new until --oidc-domains says who may enter.")
    if settings.address_file:
        try:
            settings.address_file.write_text(f"{url}\n", encoding="utf-8")
        except OSError as error:  # on a full disk, say, the server is still of use
            lines.append(f"The address could not be written to {settings.address_file}: {error.strerror}.")
    click.echo("\n".join(lines))
