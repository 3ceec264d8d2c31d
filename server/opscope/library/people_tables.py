"""The tables about people. No secret is stored: only its digest, or a password's argon2 hash."""

from datetime import UTC, datetime

from sqlalchemy import Boolean, Column, ForeignKey, Integer, String, Table, Text

from opscope.library.schema import Time, metadata


def now() -> datetime:
    return datetime.now(UTC)


# An account is never renamed or deleted, so its name cannot pass to someone else.
users = Table(
    "users",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("password", Text),
    Column("identity", String(64), unique=True),  # the digest of a single sign-on's issuer and subject
    Column("admin", Boolean, nullable=False),
    Column("disabled", Boolean, nullable=False),
    Column("created", Time, nullable=False),
)

members = Table(
    "members",
    metadata,
    Column("project_id", ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
    Column("name", ForeignKey("users.name"), primary_key=True, index=True),
    Column("role", String(16), nullable=False),
    Column("own", Boolean, nullable=False),  # whether their uploads go here when they name no project
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", String(64), primary_key=True),
    Column("name", ForeignKey("users.name"), nullable=False, index=True),
    Column("expires", Time, nullable=False, index=True),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("digest", String(64), nullable=False, unique=True),
    Column("name", ForeignKey("users.name"), nullable=False, index=True),
    Column("label", Text, nullable=False),
    Column("created", Time, nullable=False),
    Column("used", Time),
)

shares = Table(
    "shares",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("digest", String(64), nullable=False, unique=True),
    Column("model_id", Text, nullable=False, index=True),  # no foreign key: it may be read in place
    Column("author", ForeignKey("users.name"), nullable=False),
    Column("query", Text, nullable=False),
    Column("expires", Time, nullable=False, index=True),
)

# What holds for a while: set-up links, single sign-ons under way, known browsers, and `presence`.
tickets = Table(
    "tickets",
    metadata,
    Column("digest", String(64), primary_key=True),
    Column("kind", String(16), nullable=False),
    Column("note", Text, nullable=False),
    Column("expires", Time, nullable=False, index=True),
)

# What is counted is stored as a digest, since people mistype passwords as names.
attempts = Table(
    "attempts",
    metadata,
    Column("digest", String(64), primary_key=True),
    Column("made", Integer, nullable=False),
    Column("expires", Time, nullable=False, index=True),
)
