"""The catalogue's tables. A change here needs a migration, and older data folders must keep opening.

A row of `models` is one upload, and its files never change once they have all arrived.
"""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

REVISION = "0005"
DEFAULT_PROJECT = "default"  # the id of the project that every catalogue has


class Time(TypeDecorator[datetime]):
    """Aware in Python, and plain UTC in the database. A migration declares it as `DateTime`."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# Case-folded in Python and ordered by code point, so that no database's locale has a say.
Folded = Text().with_variant(Text(collation="C"), "postgresql")

# SQLite can alter a constraint only if it has a name.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

projects = Table(
    "projects",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("name", Text, nullable=False),
    Column("folded_name", Folded, nullable=False, unique=True),
    Column("description", Text, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("id", String(32), primary_key=True),  # random, so it tells nothing about the content
    Column("name", Text, nullable=False),
    Column("format", Text, nullable=False),
    Column("ops", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("content", String(64), nullable=False, index=True),
    Column("created", Time, nullable=False),
    Column("project_id", ForeignKey("projects.id"), nullable=False),
    Column("version", Integer, nullable=False),
    Column("description", Text, nullable=False),
    Column("owner", Text),
    Column("trashed", Time),
    Column("origin", Text),  # where the server itself fetched it from: `hf://…`, with the commit
    Column("absent_weights", Text),  # "arriving" or "withheld". Its one file is then an outline
    Column("folded_name", Folded, nullable=False),
    Column("folded_text", Folded, nullable=False),  # all that a search looks at
    UniqueConstraint("project_id", "name", "version"),
    Index(None, "created", "id"),
    Index(None, "folded_name", "id"),
)

model_tags = Table(
    "model_tags",
    metadata,
    Column("model_id", ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    Column("tag", Text, primary_key=True, index=True),
)

originals = Table(
    "originals",
    metadata,
    Column("sha256", String(64), primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("key", Text, nullable=False),  # its name in the store
)

# Files in the store that are no original: not yet, or not any more. Each is removed once it is due.
loose_files = Table(
    "loose_files",
    metadata,
    Column("key", Text, primary_key=True),
    Column("due", Time, nullable=False),
)

model_files = Table(
    "model_files",
    metadata,
    Column("model_id", ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("sha256", ForeignKey("originals.sha256"), nullable=False, index=True),
)

# Uploads that arrive in parts. A row outlasts its upload for a while, to tell how that ended.
transfers = Table(
    "transfers",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("owner", Text),
    Column("likeness", String(64)),  # of the files, as the sender knows them
    Column("plan", Text, nullable=False),  # JSON
    Column("size", BigInteger, nullable=False),
    Column("received", BigInteger, nullable=False),
    Column("parts", Text, nullable=False),  # their names in a bucket, in order
    Column("state", Text, nullable=False),
    Column("failure", Text),
    Column("redrawn", Boolean, nullable=False),
    Column("model_id", String(32), index=True),
    Column("expires", Time, nullable=False),
)

# In these two, `model_id` is no foreign key, since a model read in place has no row.
saved_views = Table(
    "saved_views",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("model_id", Text, nullable=False, index=True),
    Column("author", Text),
    Column("created", Time, nullable=False),
    Column("name", Text, nullable=False),
    Column("query", Text, nullable=False),
)

comments = Table(
    "comments",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("model_id", Text, nullable=False, index=True),
    Column("author", Text),
    Column("created", Time, nullable=False),
    Column("text", Text, nullable=False),
    Column("pin", Text, nullable=False),  # JSON: the box, and how to find it again if its id changes
)

# Files read in place that have notes, so that the notes can follow a file that is renamed.
noted_files = Table(
    "noted_files",
    metadata,
    Column("model_id", Text, primary_key=True),
    Column("path", Text, nullable=False),  # percent-encoded, since it need not be Unicode
    Column("likeness", String(64), nullable=False, index=True),
)

# At most one row. It has no `days` if it only says when a catalogue with a filled trash was upgraded.
trash_policy = Table(
    "trash_policy",
    metadata,
    Column("since", Time, primary_key=True),
    Column("days", Integer),
)

receipts = Table(
    "receipts",
    metadata,
    Column("digest", String(64), primary_key=True),  # of the key, the caller and the request
    Column("made", String(32), nullable=False),
    Column("expires", Time, nullable=False, index=True),
)

# On SQLite, triggers add a broken reference for each change, which a server of format 0003 cannot commit.
fence = Table(
    "fence",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("missing", ForeignKey("fence.id", deferrable=True, initially="DEFERRED")),
)
