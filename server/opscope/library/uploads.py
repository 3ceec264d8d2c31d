"""Uploaded models: rows in the catalogue, and each distinct file once, named by its hash.

Files are added and removed only under the catalogue's write lock, so a deletion cannot take a
file from an upload of the same bytes, not even one to another server on the same folder.
"""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, func, insert, select

from opscope.library.database import Database
from opscope.library.entries import Entry, ModelFile, content_of
from opscope.library.errors import UnknownModel
from opscope.library.schema import DEFAULT_PROJECT, model_files, models, originals
from opscope.pipeline import platform
from opscope.pipeline.messages import Summary


class Uploads:
    """Thread-safe; every method blocks."""

    def __init__(self, database: Database, data_dir: Path) -> None:
        self._database = database
        self._folder = data_dir / "originals"
        self._folder.mkdir(exist_ok=True)
        platform.sync_folder(data_dir)
        self._collect()

    def get(self, model_id: str) -> Entry:
        with self._database.reading() as connection:
            row = connection.execute(select(models).where(models.c.id == model_id)).first()
        if row is None:
            raise UnknownModel
        return _entry(row)

    def newest(self, count: int, skip: int = 0) -> tuple[list[Entry], int]:
        """A page of them, and how many there are."""
        query = select(models).order_by(models.c.created.desc(), models.c.id.desc()).limit(count).offset(skip)
        with self._database.reading() as connection:
            total = connection.execute(select(func.count()).select_from(models)).scalar_one()
            return [_entry(row) for row in connection.execute(query)], total

    def files(self, model_id: str) -> list[ModelFile]:
        query = (
            select(model_files.c.name, originals.c.sha256, originals.c.size)
            .join_from(model_files, originals)
            .where(model_files.c.model_id == model_id)
            .order_by(model_files.c.position)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        if not rows:
            raise UnknownModel
        return [ModelFile(name, sha256, size, self._folder / sha256) for name, sha256, size in rows]

    def holds(self, content: str) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(select(exists().where(models.c.content == content))))

    def add(self, name: str, files: Sequence[ModelFile], summary: Summary) -> Entry:
        """Move in files that are already synced to disk. Once this returns, the model survives a crash."""
        model_id = secrets.token_hex(12)
        row = {
            "id": model_id,
            "name": name,
            "format": summary.format,
            "ops": summary.ops,
            "size": sum(file.size for file in files),
            "content": content_of(files),
            "created": datetime.now(UTC),
            "project_id": DEFAULT_PROJECT,
            "description": "",
            "folded_name": name.casefold(),
            "folded_text": name.casefold(),
        }
        file_rows = [
            {"model_id": model_id, "position": position, "name": file.name, "sha256": file.sha256}
            for position, file in enumerate(files)
        ]
        try:
            with self._database.writing() as connection:
                _register(connection, files)
            with self._database.writing() as connection:
                _register(connection, files)  # again, in case a deletion collected them in between
                last = connection.scalar(select(func.max(models.c.version)).where(models.c.name == name))
                row["version"] = (last or 0) + 1
                stored = connection.execute(insert(models).values(row).returning(models)).one()
                connection.execute(insert(model_files), file_rows)
                self._move_in(files)
        except BaseException:
            self._collect()
            raise
        return _entry(stored)

    def remove(self, model_id: str) -> None:
        with self._database.writing() as connection:
            if not connection.execute(delete(models).where(models.c.id == model_id)).rowcount:
                raise UnknownModel
        self._collect()

    def _move_in(self, files: Sequence[ModelFile]) -> None:
        for file in files:
            file.location.replace(self._folder / file.sha256)
        platform.sync_folder(self._folder)

    def _collect(self) -> None:
        """Remove the originals that no model uses."""
        unused = ~exists().where(model_files.c.sha256 == originals.c.sha256)
        with self._database.writing() as connection:
            for sha256 in connection.scalars(select(originals.c.sha256).where(unused)).all():
                (self._folder / sha256).unlink(missing_ok=True)
            connection.execute(delete(originals).where(unused))


def _register(connection: Connection, files: Sequence[ModelFile]) -> None:
    for file in files:
        if not connection.scalar(select(exists().where(originals.c.sha256 == file.sha256))):
            connection.execute(insert(originals).values(sha256=file.sha256, size=file.size, key=file.sha256))


def _entry(row: Row[Any]) -> Entry:
    return Entry(
        row.id, row.name, row.size, row.created, row.content, row.format, row.ops, None, row.project_id
    )
