"""`opscope backup` and `opscope restore`."""

import contextlib
import functools
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from opscope.cli.options import settings_from, with_flags
from opscope.cli.privacy import private_files
from opscope.cli.terminal import printable
from opscope.library.errors import DataFolderError, Refusal
from opscope.pipeline import platform
from opscope.settings import ServeSettings

if TYPE_CHECKING:
    from opscope.library.backup import Outcome
    from opscope.library.database import Database
    from opscope.library.store import Store

_located = with_flags(ServeSettings, "data_dir", "database_url", "storage_url")
_file = click.argument("file", type=click.Path(path_type=Path, readable=False, allow_dash=True))
_STREAM = Path("-")
_MOST_NAMED = 5


@_located
@click.command()
@_file
def backup(file: Path, **flags: Any) -> None:
    """Write the whole library, accounts included, to the tar file FILE, or with - to standard output.

    The server may keep running.
    """
    from opscope.library.backup import write
    from opscope.library.database import SQLITE_FILE

    settings = settings_from(ServeSettings, flags)
    if not settings.database_url and not (settings.data_dir / SQLITE_FILE).exists():
        raise click.UsageError(f"{settings.data_dir}: there is no library here; check --data-dir")
    with _explained(), _opened(settings, upgrade=False) as (database, store, work):
        save = functools.partial(write, database, store, work)
        outcome, note = (_to_stream(save), "") if file == _STREAM else _to_file(save, file.resolve())
    _report("Backed up", outcome, note)


@_located
@click.command()
@_file
def restore(file: Path, **flags: Any) -> None:
    """Fill an empty library from the backup FILE, or with - from standard input.

    The library may be on another back end than the one that was backed up.
    """
    from opscope.library.restore import read

    settings = settings_from(ServeSettings, flags)
    name = "standard input" if file == _STREAM else str(file)
    with (
        _explained(),
        contextlib.nullcontext(sys.stdin.buffer) if file == _STREAM else file.open("rb") as source,
        private_files(settings.data_dir),
        _opened(settings, upgrade=True) as (database, store, work),
    ):
        outcome = read(database, store, source, name, work)
    _report("Restored", outcome)


@contextlib.contextmanager
def _opened(settings: ServeSettings, upgrade: bool) -> Iterator[tuple["Database", "Store", Path]]:
    from opscope.library.backends import open_store
    from opscope.library.database import Database
    from opscope.library.scratch import Scratch

    folder = settings.data_dir
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.closing(Database(folder, settings.database_url.get_secret_value(), upgrade)) as database:
        store = open_store(folder, settings.storage_url)
        if not upgrade:  # a backup writes nothing there, so a read-only or full data folder can be saved
            with tempfile.TemporaryDirectory(prefix="opscope-") as work:
                yield database, store, Path(work)
            return
        with contextlib.closing(Scratch(folder / "scratch")) as scratch:
            yield database, store, scratch.new_folder()


def _to_stream(save: Callable[[IO[bytes]], "Outcome"]) -> "Outcome":
    if sys.stdout.isatty():
        raise click.UsageError("a backup is not written to a terminal; name a file, or redirect it")
    outcome = save(sys.stdout.buffer)
    sys.stdout.buffer.flush()
    return outcome


def _to_file(save: Callable[[IO[bytes]], "Outcome"], file: Path) -> tuple["Outcome", str]:
    """Only a complete backup replaces an earlier one. Only its owner may read it."""
    if file.exists() and not file.is_file():
        raise click.UsageError(f"{file}: this is not a plain file; name one, or use - for standard output")
    if not file.parent.is_dir():
        raise click.UsageError(f"{file.parent}: there is no such folder")
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=".opscope-")
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as output:
            outcome = save(output)
        platform.sync_file(partial)
        target = partial.replace(f"{file}.incomplete" if outcome.incomplete else file)
        platform.sync_folder(file.parent)
    finally:
        partial.unlink(missing_ok=True)
    return outcome, f" to {target}"


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    from sqlalchemy.exc import DatabaseError

    try:
        yield
    except (DataFolderError, Refusal) as error:
        raise click.ClickException(str(error)) from error
    except DatabaseError as error:
        raise click.ClickException(f"the database failed: {error.orig}") from error
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise click.ClickException(f"{place}{str(error.strerror or error).lower()}") from error


def _report(done: str, outcome: "Outcome", note: str = "") -> None:
    summary = f"{done} {outcome.models:,} {'model' if outcome.models == 1 else 'models'}{note}"
    if names := outcome.incomplete:
        named = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
        cause = f"but the originals of {len(names):,} were missing or damaged in the library's storage"
        raise click.ClickException(printable(f"{summary}, {cause}: {named}"))
    click.echo(f"{summary}.", err=True)
