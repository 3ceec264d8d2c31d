"""The catalogue's tables. A change here needs a migration, and older data folders must keep opening.

A row of `models` is one upload, and its files never change. Projects, versions and owners can
therefore be added as rows that point at it.
"""

from sqlalchemy import BigInteger, Column, DateTime, ForeignKey, Index, Integer, MetaData, String, Table, Text

REVISION = "0001"

# SQLite can alter a constraint only if it has a name.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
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
    Column("created", DateTime, nullable=False),  # UTC
    Index(None, "created", "id"),
)

# A row is written before its file and removed after it, so a crash leaves no file unaccounted for.
originals = Table(
    "originals",
    metadata,
    Column("sha256", String(64), primary_key=True),
    Column("size", BigInteger, nullable=False),
)

model_files = Table(
    "model_files",
    metadata,
    Column("model_id", ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("sha256", ForeignKey("originals.sha256"), nullable=False, index=True),
)
