"""Uploads that can be resumed, and models whose weights are not on the server."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("models", sa.Column("absent_weights", sa.Text))
    op.create_table(
        "transfers",
        sa.Column("id", sa.String(32)),
        sa.Column("owner", sa.Text),
        sa.Column("likeness", sa.String(64)),
        sa.Column("plan", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("received", sa.BigInteger, nullable=False),
        sa.Column("parts", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("failure", sa.Text),
        sa.Column("redrawn", sa.Boolean, nullable=False),
        sa.Column("model_id", sa.String(32)),
        sa.Column("expires", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_transfers"),
    )
    op.create_index("ix_transfers_model_id", "transfers", ["model_id"])
