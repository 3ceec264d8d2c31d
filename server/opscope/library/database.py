"""Opens the catalogue, and brings an older one up to date."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, column, create_engine, event, inspect, select, table
from sqlalchemy.exc import DatabaseError

from opscope.library.errors import DataFolderError
from opscope.library.schema import REVISION

MIGRATIONS = Path(__file__).with_name("migrations")
_LOCK_WAIT_SECONDS = 30


def open_database(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)), connect_args={"timeout": _LOCK_WAIT_SECONDS}
    )
    event.listen(engine, "connect", _configure)
    event.listen(engine, "begin", _begin)
    try:
        with engine.connect() as connection:
            current = _revision(connection) == REVISION
        if not current:
            with for_writing(engine).begin() as connection:
                _upgrade(connection, file)
    except DatabaseError as error:
        raise DataFolderError(f"{file}: the catalogue cannot be opened: {error.orig}") from error
    return engine


def for_writing(engine: Engine) -> Engine:
    """Its transactions hold the write lock from their start, against threads and other servers alike."""
    return engine.execution_options(writing=True)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver's own transactions leave out reads and schema changes
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = EXTRA")


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN"
    )


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(
        select(column("version_num")).select_from(table("alembic_version"))
    )
    return revision


def _upgrade(connection: Connection, file: Path) -> None:
    from alembic import command, config, script  # slow to import, and most starts do not need it

    setup = config.Config(attributes={"connection": connection})
    setup.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    known = {step.revision for step in script.ScriptDirectory.from_config(setup).walk_revisions()}
    revision = _revision(connection)
    if revision is not None and revision not in known:
        raise DataFolderError(
            f"{file}: written by a newer Opscope (format {revision}; this one knows up to {REVISION}). "
            "Upgrade Opscope or choose another --data-dir; nothing was changed"
        )
    command.upgrade(setup, "head")
