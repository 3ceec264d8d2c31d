"""Models, their files, and originals by content hash."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "models",
        sa.Column("id", sa.String(32)),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("format", sa.Text, nullable=False),
        sa.Column("ops", sa.BigInteger, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("content", sa.String(64), nullable=False),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
    )
    op.create_index("ix_models_content", "models", ["content"])
    op.create_index("ix_models_created_id", "models", ["created", "id"])
    op.create_table(
        "originals",
        sa.Column("sha256", sa.String(64)),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="pk_originals"),
    )
    op.create_table(
        "model_files",
        sa.Column("model_id", sa.String(32)),
        sa.Column("position", sa.Integer, autoincrement=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("sha256", sa.String(64), nullable=False),
        sa.PrimaryKeyConstraint("model_id", "position", name="pk_model_files"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], "fk_model_files_model_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["sha256"], ["originals.sha256"], "fk_model_files_sha256"),
    )
    op.create_index("ix_model_files_sha256", "model_files", ["sha256"])
