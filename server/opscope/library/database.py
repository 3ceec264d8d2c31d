"""The catalogue's database, SQLite or PostgreSQL. Opening it brings an older one up to date."""

import contextlib
import re
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    String,
    column,
    create_engine,
    delete,
    event,
    inspect,
    make_url,
    select,
    table,
)
from sqlalchemy.exc import ArgumentError, DatabaseError

from opscope.library import people_tables  # noqa: F401 it completes the metadata
from opscope.library.errors import DataFolderError, MissingExtra, Outdated
from opscope.library.schema import REVISION, fence

MIGRATIONS = Path(__file__).with_name("migrations")
NEW_CATALOGUE = MIGRATIONS / "new_catalogue.sql"
STATEMENT_END = ";\n\n"
SQLITE_FILE = "catalogue.sqlite"
_LOCK_WAIT_SECONDS = 30
_WRITE_LOCK = int.from_bytes(b"opscope")  # the number of PostgreSQL's advisory lock
_POSTGRESQL_DEFAULTS = {"connect_timeout": "10", "client_encoding": "utf8", "tcp_user_timeout": "30000"}
_FORMAT = select(column("version_num", String)).select_from(table("alembic_version"))
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> bool:
    """Whether both databases take it as a value, even to compare with."""
    return not _UNSTORABLE.search(text)


class Database:
    """Thread-safe; every method blocks. Without a `url`, it is SQLite in the data folder."""

    def __init__(self, data_dir: Path, url: str = "", upgrade: bool = True) -> None:
        file = data_dir / SQLITE_FILE
        self._is_sqlite = not url
        self.make_room: Callable[[], None] = lambda: None  # on the data folder's disk, for SQLite's journal
        self._engine = _postgresql(url) if url else _sqlite(file)
        address = self._engine.url
        self.place = f"PostgreSQL database {address.database or ''}".strip() if url else str(file)
        try:
            with self.reading(snapshot=True) as connection:
                revision = revision_of(connection)
                if url and connection.exec_driver_sql("SHOW server_encoding").scalar() != "UTF8":
                    raise DataFolderError(f"{self.place}: it must be created with the encoding UTF8")
            if revision != REVISION:
                check_known(revision, self.place)
                if upgrade:
                    with self.rebuilding() as connection:
                        if self._is_sqlite and revision_of(connection) is None:
                            _create(connection)
                        if revision_of(connection) != REVISION:
                            migrate(connection, REVISION)
        except DatabaseError as error:
            cause = str(error.orig).partition("\n")[0]
            raise DataFolderError(f"{self.place}: the catalogue cannot be opened: {cause}") from error

    def close(self) -> None:
        self._engine.dispose()

    @contextlib.contextmanager
    def reading(self, snapshot: bool = False) -> Iterator[Connection]:
        """With `snapshot`, every statement sees the same moment."""
        with self._engine.connect() as connection:
            if snapshot:
                connection.exec_driver_sql(
                    "BEGIN" if self._is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
                )
            yield connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction with the one write lock, against threads and other servers alike. Keep it short."""
        if self._is_sqlite:
            self.make_room()
        with self._engine.begin() as connection:
            self._lock(connection, f"{_LOCK_WAIT_SECONDS}s")
            check_current(connection)
            yield connection
            if self._is_sqlite:
                connection.execute(delete(fence))

    @contextlib.contextmanager
    def rebuilding(self) -> Iterator[Connection]:
        """As `writing`, for changes to the tables themselves, which may take long."""
        try:
            with self._engine.begin() as connection:
                if self._is_sqlite:  # it alters a table by dropping it, which would cascade
                    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                self._lock(connection, "0")
                check_known(revision_of(connection), self.place)  # again, now that the lock is held
                yield connection
                if self._is_sqlite and inspect(connection).has_table(fence.name):
                    connection.execute(delete(fence))
                if self._is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise DataFolderError(f"{self.place}: a row refers to a missing one; nothing was changed")
        finally:
            self._engine.dispose()

    def _lock(self, connection: Connection, patience: str) -> None:
        if self._is_sqlite:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:  # a replica that freezes with the lock loses it
            connection.exec_driver_sql(
                f"SET LOCAL lock_timeout = '{patience}';"
                f"SET LOCAL idle_in_transaction_session_timeout = '{patience}';"
                f"SET LOCAL opscope.format = '{REVISION}';"
                f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
            )


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(_FORMAT)
    return revision


def check_current(connection: Connection) -> None:
    """Another server may have migrated the catalogue since this one opened it."""
    if connection.scalar(_FORMAT) != REVISION:
        raise Outdated


def check_known(revision: str | None, place: str) -> None:
    known = {path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("*.py")}
    if revision is not None and revision not in known:
        raise DataFolderError(
            f"{place}: written by a newer Opscope (format {revision}; this one knows up to {REVISION}). "
            "Upgrade Opscope to use it; nothing was changed"
        )


def migrate(connection: Connection, target: str) -> None:
    from alembic import command, config  # slow to import, and most starts do not need it

    setup = config.Config(attributes={"connection": connection})
    setup.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(setup, target)


def _create(connection: Connection) -> None:
    """As the migrations would, in a tenth of the time."""
    for statement in NEW_CATALOGUE.read_text(encoding="utf-8").split(STATEMENT_END):
        connection.exec_driver_sql(statement)


def _sqlite(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": _LOCK_WAIT_SECONDS},
        hide_parameters=True,
    )
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver's own transactions leave out reads and schema changes
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = EXTRA")


def _postgresql(url: str) -> Engine:
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = None
    if address is None or address.drivername not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise DataFolderError("database_url must look like postgresql://user:password@host/database")
    try:
        return create_engine(
            address.set(drivername="postgresql+psycopg", query={**_POSTGRESQL_DEFAULTS, **address.query}),
            isolation_level="READ COMMITTED",  # a writer must see what was committed while it waited
            pool_pre_ping=True,  # so that a restart of the database costs no request
            hide_parameters=True,
        )
    except ImportError:
        raise MissingExtra("database_url", "psycopg") from None
