"""The trash's policy, receipts, the files that notes are on, origins, and a fence against format 0003."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_FENCED = (
    *("projects", "models", "model_tags", "model_files", "originals", "loose_files", "saved_views"),
    *("comments", "users", "members", "sessions", "tokens", "shares", "tickets", "attempts"),
)
_WRITE_LOCK = int.from_bytes(b"opscope")


def upgrade() -> None:
    policy = op.create_table(
        "trash_policy",
        sa.Column("since", sa.DateTime),
        sa.Column("days", sa.Integer),
        sa.PrimaryKeyConstraint("since", name="pk_trash_policy"),
    )
    if op.get_bind().scalar(sa.text("SELECT count(*) FROM models WHERE trashed IS NOT NULL")):
        op.bulk_insert(policy, [{"since": datetime.now(UTC).replace(tzinfo=None), "days": None}])
    op.create_table(
        "receipts",
        sa.Column("digest", sa.String(64)),
        sa.Column("made", sa.String(32), nullable=False),
        sa.Column("expires", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_receipts"),
    )
    op.create_index("ix_receipts_expires", "receipts", ["expires"])
    op.create_table(
        "noted_files",
        sa.Column("model_id", sa.Text),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("likeness", sa.String(64), nullable=False),
        sa.PrimaryKeyConstraint("model_id", name="pk_noted_files"),
    )
    op.create_index("ix_noted_files_likeness", "noted_files", ["likeness"])
    op.add_column("models", sa.Column("origin", sa.Text))
    _fence()


def _fence() -> None:
    """A running server of format 0003 never looks at the format again, so the database has to refuse it.

    Its writes are told from those of an operator's `psql` or `sqlite3`, which stay possible.
    """
    op.create_table(
        "fence",
        sa.Column("id", sa.Integer),
        sa.Column("missing", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_fence"),
        sa.ForeignKeyConstraint(
            ["missing"], ["fence.id"], "fk_fence_missing", deferrable=True, initially="DEFERRED"
        ),
    )
    if op.get_bind().dialect.name == "sqlite":
        # Only servers enforce foreign keys, and only later ones take these rows back before they commit.
        for table in _FENCED:
            for deed in ("insert", "update", "delete"):
                op.execute(
                    f"CREATE TRIGGER fence_{table}_{deed} AFTER {deed} ON {table}"
                    " BEGIN INSERT INTO fence (missing) VALUES (-1); END"
                )
        return
    # Only servers take the write lock, and only later ones say their format.
    op.execute(
        f"""CREATE OR REPLACE FUNCTION opscope_fence() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF coalesce(current_setting('opscope.format', true), '') = '' THEN
            IF EXISTS (
                SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
                AND classid = {_WRITE_LOCK >> 32} AND objid = {_WRITE_LOCK & 0xFFFFFFFF}
            ) THEN
                RAISE object_not_in_prerequisite_state
                USING MESSAGE = 'a newer Opscope has upgraded the catalogue; upgrade this server';
            END IF;
        END IF;
        RETURN NULL;
        END $$"""
    )
    for table in _FENCED:
        op.execute(
            f"CREATE TRIGGER fence BEFORE INSERT OR UPDATE OR DELETE ON {table}"
            " EXECUTE FUNCTION opscope_fence()"
        )
