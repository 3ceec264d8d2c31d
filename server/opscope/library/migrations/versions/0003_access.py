"""Accounts, members, sessions, tokens, share links, one-time tickets and counts of sign-in attempts."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("name", sa.String(64)),
        sa.Column("password", sa.Text),
        sa.Column("identity", sa.String(64)),
        sa.Column("admin", sa.Boolean, nullable=False),
        sa.Column("disabled", sa.Boolean, nullable=False),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_users"),
        sa.UniqueConstraint("identity", name="uq_users_identity"),
    )
    op.create_table(
        "members",
        sa.Column("project_id", sa.String(32)),
        sa.Column("name", sa.String(64)),
        sa.Column("role", sa.String(16), nullable=False),
        sa.Column("own", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "name", name="pk_members"),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], "fk_members_project_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["name"], ["users.name"], "fk_members_name"),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.String(64)),
        sa.Column("name", sa.String(64), nullable=False),
        sa.Column("expires", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_sessions"),
        sa.ForeignKeyConstraint(["name"], ["users.name"], "fk_sessions_name"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.String(32)),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("name", sa.String(64), nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.Column("used", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
        sa.ForeignKeyConstraint(["name"], ["users.name"], "fk_tokens_name"),
    )
    op.create_table(
        "shares",
        sa.Column("id", sa.String(32)),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("model_id", sa.Text, nullable=False),
        sa.Column("author", sa.String(64), nullable=False),
        sa.Column("query", sa.Text, nullable=False),
        sa.Column("expires", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_shares"),
        sa.UniqueConstraint("digest", name="uq_shares_digest"),
        sa.ForeignKeyConstraint(["author"], ["users.name"], "fk_shares_author"),
    )
    op.create_table(
        "tickets",
        sa.Column("digest", sa.String(64)),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("expires", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_tickets"),
    )
    op.create_table(
        "attempts",
        sa.Column("digest", sa.String(64)),
        sa.Column("made", sa.Integer, nullable=False),
        sa.Column("expires", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_attempts"),
    )
    for table in ("members", "sessions", "tokens"):
        op.create_index(f"ix_{table}_name", table, ["name"])
    for table in ("sessions", "shares", "tickets", "attempts"):
        op.create_index(f"ix_{table}_expires", table, ["expires"])
    op.create_index("ix_shares_model_id", "shares", ["model_id"])
