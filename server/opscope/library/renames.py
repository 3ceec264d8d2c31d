"""Has notes follow a file read in place that is renamed or moved, and so gets another id.

A rename keeps a file's bytes and its time of change. A copy does not keep the time, and leaves the original.
"""

import hashlib
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, or_, select, update
from sqlalchemy.exc import OperationalError

from opscope.library.database import Database
from opscope.library.entries import Entry
from opscope.library.errors import Refusal
from opscope.library.schema import comments, models, noted_files, saved_views

_log = logging.getLogger(__name__)
_NOTES = (comments, saved_views)
_SAMPLE_BYTES = 2**16


def any_noted(connection: Connection) -> bool:
    """Whether any note is on something other than an upload."""
    kinds = (exists().where(kind.c.model_id.not_in(select(models.c.id))) for kind in _NOTES)
    return bool(connection.scalar(select(or_(*kinds))))


def follow(database: Database, entries: Iterable[Entry]) -> None:
    """Gives each the notes from its earlier names, and records what it is like now. Blocks."""
    for entry in entries:
        try:
            if entry.path:
                _follow(database, entry.id, entry.path)
        except FileNotFoundError:
            continue  # its page is still open; the notes follow once it is opened by its new name
        except (OSError, OperationalError, Refusal) as error:
            _log.warning("Notes were not matched to a file this time: %s", error)


def _follow(database: Database, model_id: str, path: Path) -> None:
    record = {"model_id": model_id, "path": quote_from_bytes(os.fsencode(path)), "likeness": _likeness(path)}
    with database.reading() as connection:
        alike = select(noted_files).where(noted_files.c.likeness == record["likeness"])
        known = connection.execute(alike.where(_has_notes(noted_files.c.model_id))).all()
        is_noted = connection.scalar(select(_has_notes(model_id)))
    earlier = [row.model_id for row in known if row.model_id != model_id and _is_gone(row.path)]
    if earlier or (is_noted and record not in [row._asdict() for row in known]):
        with database.writing() as connection:
            for kind in _NOTES:
                connection.execute(update(kind).where(kind.c.model_id.in_(earlier)).values(model_id=model_id))
            connection.execute(delete(noted_files).where(noted_files.c.model_id == model_id))
            connection.execute(insert(noted_files).values(record))


def _has_notes(model_id: ColumnElement[str] | str) -> ColumnElement[bool]:
    return or_(*(exists().where(kind.c.model_id == model_id) for kind in _NOTES))


def _is_gone(path: str) -> bool:
    return not Path(os.fsdecode(unquote_to_bytes(path))).exists()


def _likeness(path: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
        status = file.stat()
        with file.open("rb") as content:
            digest.update(b"%d %d " % (status.st_size, status.st_mtime_ns) + content.read(_SAMPLE_BYTES))
    return digest.hexdigest()
