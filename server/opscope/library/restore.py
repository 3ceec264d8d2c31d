"""Fills an empty library from a backup: all of it, or nothing."""

import contextlib
import itertools
import re
import tarfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import msgspec
from sqlalchemy import Connection, DateTime, Table, delete, exists, insert, select, update
from sqlalchemy.exc import IntegrityError

from opscope.library import backup, people_tables, schema, uploads
from opscope.library.backup import End, Head, Outcome
from opscope.library.database import Database, check_known, migrate
from opscope.library.errors import DataFolderError
from opscope.library.store import CHUNK_BYTES, Store

_TABLE = re.compile(r"tables/([a-z_]{1,64})\.jsonl")
_ORIGINAL = re.compile(r"originals/([0-9a-f]{64})")
_ROWS_AT_ONCE = 1000


def read(database: Database, store: Store, source: IO[bytes], name: str, work: Path) -> Outcome:
    """Files go in first, noted as loose, and become originals in the one transaction that adds the rows."""
    with database.reading() as connection:
        _check_empty(connection, database.place)
    files = uploads.Uploads(database, store)
    keys: dict[str, str] = {}
    try:
        with _as_damage(name):
            head, end = _unpack(source, name, work, files, keys)
            with database.rebuilding() as connection:
                _check_empty(connection, database.place)
                loose = connection.execute(select(schema.loose_files)).mappings().all()
                if not set(keys.values()) <= {
                    row["key"] for row in loose if row["due"] > people_tables.now()
                }:
                    raise DataFolderError(
                        "a running server removed the restored files; stop it and try again"
                    )
                _load(connection, head, end, work)
                if loose:
                    connection.execute(insert(schema.loose_files), [dict(row) for row in loose])
                _adopt(connection, keys, backup.left_out(work, end))
            return backup.outcome(work, end)
    finally:
        files.collect(schema.loose_files.c.key.is_not(None))  # also what an interrupted restore left


def _unpack(
    source: IO[bytes], name: str, work: Path, files: uploads.Uploads, keys: dict[str, str]
) -> tuple[Head, End]:
    """Tables go to `work` and originals to the store. No member's name becomes a path unchecked."""
    head, end, digests = None, None, {}
    with tarfile.open(fileobj=source, mode="r|*", bufsize=CHUNK_BYTES) as archive:
        for member in archive:
            content = archive.extractfile(member) if member.isfile() else None
            if content and head is None and member.name == backup.HEAD:
                head = msgspec.json.decode(content.read(CHUNK_BYTES), type=Head)
                check_known(head.revision, name)
            elif content is None or head is None:
                break
            elif found := _TABLE.fullmatch(member.name):
                digests[found[1]] = backup.save(content, work / found[1])
            elif found := _ORIGINAL.fullmatch(member.name):
                if backup.save(content, work / "one.original") == found[1]:
                    keys[found[1]] = files.put_loose(found[1], work / "one.original")
            elif member.name == backup.END:
                end = msgspec.json.decode(content.read(), type=End)
    if head is None:
        raise DataFolderError(f"{name}: this is not a backup made by `opscope backup`")
    if end is None:
        raise EOFError
    if digests != end.tables:
        raise ValueError("a table does not match its checksum")
    wanted = {row["sha256"] for row in backup.rows_in(work / "originals")}
    if lacking := wanted - keys.keys() - {*end.purged, *end.lost}:
        raise ValueError(f"the original {min(lacking)} is missing or does not match its checksum")
    return head, end


def _check_empty(connection: Connection, place: str) -> None:
    others = schema.projects.c.id != schema.DEFAULT_PROJECT
    held = (schema.models, schema.comments, schema.saved_views, people_tables.users)
    if connection.scalar(select(exists().where(others))) or any(
        connection.execute(select(table).limit(1)).first() for table in held
    ):
        raise DataFolderError(
            f"{place}: it already holds models, projects or accounts; restore into a new one"
        )


def _load(connection: Connection, head: Head, end: End, work: Path) -> None:
    """Builds the tables as they were in the backup's format, fills them, and migrates them."""
    ours = {*schema.metadata.tables, "alembic_version"}
    for table in reversed(backup.tables_of(connection).sorted_tables):
        if table.name in ours:
            table.drop(connection)
    migrate(connection, head.revision)
    tables = [table for table in backup.tables_of(connection).sorted_tables if table.name in end.tables]
    for table in reversed(tables):
        connection.execute(delete(table))  # a migration may have added rows
    for table in tables:
        rows = _typed(table, work / table.name)
        while batch := list(itertools.islice(rows, _ROWS_AT_ONCE)):
            connection.execute(insert(table), batch)
    migrate(connection, schema.REVISION)


def _typed(table: Table, path: Path) -> Iterator[dict[str, Any]]:
    times = [column.name for column in table.c if isinstance(column.type, DateTime)]
    for row in backup.rows_in(path):
        yield row | {name: datetime.fromisoformat(row[name]) for name in times if row[name]}


def _adopt(connection: Connection, keys: dict[str, str], purged: set[str]) -> None:
    """Every key is new, so a store that another library uses too loses nothing to this one."""
    originals, loose = schema.originals, schema.loose_files
    for sha256 in connection.scalars(select(originals.c.sha256)).all():
        key = keys.get(sha256) or uploads.new_key(sha256)
        connection.execute(update(originals).where(originals.c.sha256 == sha256).values(key=key))
        connection.execute(delete(loose).where(loose.c.key == key))
    if purged:
        uploads.remove_models(connection, schema.models.c.id.in_(purged), with_derived=False)


@contextlib.contextmanager
def _as_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise DataFolderError(f"{name}: it is cut short, or not a backup. Nothing was restored") from error
    except (ValueError, KeyError, msgspec.MsgspecError, IntegrityError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise DataFolderError(f"{name}: the backup is damaged: {cause}. Nothing was restored") from error
