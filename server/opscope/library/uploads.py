"""Uploaded models' files: each distinct one is in the store once, for as long as a model uses it.

A file is noted in `loose_files` before it enters the store and until it has left, so a crash leaves none
unaccounted for. No key is used twice, so a removal, however late, cannot take another upload's file.
"""

import logging
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update
from sqlalchemy.exc import OperationalError

from opscope.library import catalogue, listing, transfer_rows
from opscope.library.database import Database
from opscope.library.entries import Description, ModelFile, StoredFile, content_of
from opscope.library.errors import Refusal, StorageFull, StoreUnavailable, UnknownModel
from opscope.library.listing import Listed
from opscope.library.parts import InBucket, InFolder, Parts
from opscope.library.people_tables import shares
from opscope.library.schema import (
    comments,
    loose_files,
    model_files,
    model_tags,
    models,
    originals,
    saved_views,
    transfers,
)
from opscope.library.store import Folder, Store
from opscope.pipeline.messages import Summary, past_limit

if TYPE_CHECKING:
    from opscope.library.bucket import Bucket

_log = logging.getLogger(__name__)
_LONGEST_STORING = timedelta(hours=6)  # after which a loose file counts as left by a crash
_LONGEST_RESTORE = timedelta(days=7)
_CONDEMNED = datetime(2000, 1, 1, tzinfo=UTC)  # due by any server's clock
_COUNTED = "the trash counts too, as do unfinished uploads"
_DERIVED = "derived/"  # begins a loose key that stands for all that a bucket holds about some content

# Puts a model's row into the catalogue, given its content and size, and gives its id.
Enter = Callable[[Connection, str, int], str]


class _TooLate(StoreUnavailable):
    pass


class Uploads:
    """Thread-safe; every method blocks."""

    def __init__(self, database: Database, store: Store, most_bytes: int | None = None) -> None:
        self.store = store
        self.bucket = None if isinstance(store, Folder) else cast("Bucket", store)
        self.parts: Parts = (
            InFolder(store.parts) if isinstance(store, Folder) else InBucket(cast("Bucket", store))
        )
        self._database = database
        self._most_bytes = most_bytes

    def files(self, model_id: str) -> list[StoredFile]:
        query = (
            select(model_files.c.name, originals.c.size, originals.c.key)
            .join_from(model_files, originals)
            .where(model_files.c.model_id == model_id)
            .order_by(model_files.c.position)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        if not rows:
            raise UnknownModel
        return [StoredFile(*row) for row in rows]

    def store_is_another(self) -> bool:
        """Whether the catalogue has files and the store lacks them all, judging by a few."""
        with self._database.reading() as connection:
            keys = connection.scalars(select(originals.c.key).order_by(originals.c.sha256).limit(5)).all()
        return bool(keys) and not any(map(self.store.has, keys))

    def check_room(self, size: int) -> None:
        if self._most_bytes is not None:
            with self._database.reading() as connection:
                self.check_room_in(connection, size)

    def add(
        self, about: Description, files: Sequence[ModelFile], summary: Summary, derived: Mapping[str, Path]
    ) -> Listed:
        def enter(connection: Connection, content: str, size: int) -> str:
            self.check_room_in(connection, size)
            return catalogue.add(connection, about, summary, content, size)

        self.check_room(sum(file.size for file in files))
        return self.add_by(enter, files, derived)

    def add_by(
        self,
        enter: Enter,
        files: Sequence[ModelFile],
        derived: Mapping[str, Path],
        replaced: str | None = None,
    ) -> Listed:
        """Once this returns, the model survives a crash. Only a bucket takes `derived`.

        `replaced` is the content that the model has had so far.

        Bytes that the store has are put there all the same, so that the time taken does not tell, and so
        that they mend a copy that is lost or damaged.
        """
        content, size = content_of(files), sum(file.size for file in files)
        distinct = {new_key(file.sha256): file for file in {file.sha256: file for file in files}.values()}
        keys = [*distinct, _derived_key(content)] if self.bucket else [*distinct]
        due = datetime.now(UTC) + _LONGEST_STORING
        ours = (loose_files.c.due == due) & loose_files.c.key.in_(keys)
        with self._database.writing() as connection:
            _note_loose(connection, keys, due)
        try:
            for key, file in distinct.items():
                self.store.put(key, file.location)
            if self.bucket:
                for name, path in derived.items():
                    self.bucket.put_derived(content, name, path)
            doubted = self._doubted(distinct)
            with self._database.writing() as connection:
                still_noted = connection.execute(update(loose_files).where(ours).values(due=_CONDEMNED))
                if still_noted.rowcount < len(keys):
                    raise _TooLate("Storing the model took too long. Nothing was stored.")
                for key, file in distinct.items():
                    self._adopt(connection, key, file, doubted)
                model_id = enter(connection, content, size)
                rows = [
                    {"model_id": model_id, "position": at, "name": file.name, "sha256": file.sha256}
                    for at, file in enumerate(files)
                ]
                connection.execute(insert(model_files), rows)
                if replaced:
                    _release(connection, [replaced], with_derived=self.bucket is not None)
                return listing.one(connection, model_id)
        except _TooLate:
            for key in keys:  # their notes may have gone before they arrived
                self._remove(key)
            raise
        finally:
            self.collect(loose_files.c.key.in_(keys))

    def put_loose(self, sha256: str, file: Path) -> str:
        """For a restore, which may take days. Returns the file's key."""
        key = new_key(sha256)
        with self._database.writing() as connection:
            _note_loose(connection, [key], datetime.now(UTC) + _LONGEST_RESTORE)
        self.store.put(key, file)
        return key

    def replace_derived(self, content: str, derived: Mapping[str, Path], builder: str) -> None:
        """Also removes what other releases derived."""
        assert self.bucket
        key = _derived_key(content)  # in case the model is purged meanwhile
        with self._database.writing() as connection:
            _note_loose(connection, [key], datetime.now(UTC) + _LONGEST_STORING)
        try:
            for name, path in derived.items():
                self.bucket.put_derived(content, name, path)
            self.bucket.remove_derived(content, but=builder)
        finally:
            self.collect(loose_files.c.key == key)

    def purge(self, which: ColumnElement[bool]) -> list[str]:
        """Remove models for good. Returns the contents that no model has any more."""
        with self._database.reading() as connection:
            if not connection.scalar(select(exists().select_from(models).where(which))):
                return []
        with self._database.writing() as connection:
            gone = remove_models(connection, which, with_derived=self.bucket is not None)
        self.collect()
        return gone

    def collect(self, also: ColumnElement[bool] | None = None) -> None:
        """Remove the loose files that are due. What fails stays noted, for the next time."""
        due = loose_files.c.due <= datetime.now(UTC)
        due = due if also is None else due | also
        try:
            with self._database.reading() as connection:
                if not connection.scalar(select(exists().where(due))):
                    return
            with self._database.writing() as connection:
                condemn = update(loose_files).where(due).values(due=_CONDEMNED)
                keys = connection.scalars(condemn.returning(loose_files.c.key)).all()
            for key in keys:
                self._remove(key)
            with self._database.writing() as connection:
                for key in keys:
                    connection.execute(delete(loose_files).where(loose_files.c.key == key))
        except (OSError, Refusal, OperationalError) as error:
            _log.warning("Unused files stay in the store for now: %s", error)

    def _remove(self, key: str) -> None:
        if key.startswith(transfer_rows.PARTS):
            self.parts.remove(key.removeprefix(transfer_rows.PARTS))
        elif not key.startswith(_DERIVED):
            self.store.remove(key)
        elif self.bucket:
            content = key.removeprefix(_DERIVED).partition(".")[0]
            with self._database.reading() as connection:
                wanted = _holds(connection, content)
            if not wanted:
                self.bucket.remove_derived(content)

    def _doubted(self, new: Mapping[str, ModelFile]) -> dict[str, datetime]:
        """The keys of earlier copies in a bucket that may differ from these, and when each can go."""
        if not self.bucket:
            return {}
        keys = {file.sha256: key for key, file in new.items()}
        query = select(originals.c.key, originals.c.sha256, originals.c.size).where(
            originals.c.sha256.in_(keys)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        later = datetime.now(UTC) + _LONGEST_STORING  # it may be sound after all, and being read
        return {
            key: later if self.bucket.size(key) == size else _CONDEMNED
            for key, sha256, size in rows
            if not self.bucket.is_copy(key, keys[sha256])
        }

    def _adopt(
        self, connection: Connection, key: str, file: ModelFile, doubted: Mapping[str, datetime]
    ) -> None:
        """Make a loose file the original, unless a bucket has one that is known to be as good."""
        same = originals.c.sha256 == file.sha256
        known = connection.scalar(select(originals.c.key).where(same))
        if known is None:
            connection.execute(insert(originals).values(sha256=file.sha256, size=file.size, key=key))
        elif isinstance(self.store, Folder):
            self.store.renew(known, key)  # under the write lock, so no purge has condemned it
        elif known in doubted:
            connection.execute(update(originals).where(same).values(key=key))
            _note_loose(connection, [known], doubted[known])
        else:
            return
        connection.execute(delete(loose_files).where(loose_files.c.key == key))

    def check_room_in(self, connection: Connection, size: int) -> None:
        """Equal uploads each count in full, or the limit would tell what other projects hold."""
        if self._most_bytes is not None:
            used = connection.scalar(select(func.sum(models.c.size))) or 0
            used += transfer_rows.reserved_bytes(connection)
            if used + size > self._most_bytes:
                excess = f"with this upload the library would hold more than {self._most_bytes:,} bytes"
                raise StorageFull(f"{past_limit(excess, 'max_storage_bytes')}; {_COUNTED}")


def remove_models(connection: Connection, which: ColumnElement[bool], with_derived: bool) -> list[str]:
    """Their rows go, and files that nothing else uses become loose. Returns the contents that went."""
    contents = set(connection.scalars(select(models.c.content).where(which)))
    for attached in (comments, saved_views, shares, model_tags, model_files):  # not all of them cascade
        connection.execute(delete(attached).where(attached.c.model_id.in_(select(models.c.id).where(which))))
    transfer_rows.remove(connection, transfers.c.model_id.in_(select(models.c.id).where(which)))
    connection.execute(delete(models).where(which))
    return _release(connection, contents, with_derived)


def _release(connection: Connection, contents: Iterable[str], with_derived: bool) -> list[str]:
    unused = ~exists().where(model_files.c.sha256 == originals.c.sha256)
    keys = list(connection.scalars(select(originals.c.key).where(unused)))
    connection.execute(delete(originals).where(unused))
    gone = [content for content in contents if not _holds(connection, content)]
    keys += map(_derived_key, gone if with_derived else ())
    if keys:
        _note_loose(connection, keys, _CONDEMNED)
    return gone


def new_key(sha256: str) -> str:
    return f"{sha256}.{secrets.token_hex(6)}"


def _derived_key(content: str) -> str:
    return _DERIVED + new_key(content)


def _note_loose(connection: Connection, keys: Sequence[str], due: datetime) -> None:
    connection.execute(insert(loose_files), [{"key": key, "due": due} for key in keys])


def _holds(connection: Connection, content: str) -> bool:
    return bool(connection.scalar(select(exists().where(models.c.content == content))))
