"""Projects, versions, tags, the trash, saved views and comments. Originals get a key in a store."""

from collections import Counter
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_FOLDED = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    projects = op.create_table(
        "projects",
        sa.Column("id", sa.String(32)),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("folded_name", _FOLDED, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_projects"),
        sa.UniqueConstraint("folded_name", name="uq_projects_folded_name"),
    )
    op.bulk_insert(
        projects, [{"id": "default", "name": "Default", "folded_name": "default", "description": ""}]
    )
    _extend_models()
    op.create_table(
        "model_tags",
        sa.Column("model_id", sa.String(32)),
        sa.Column("tag", sa.Text),
        sa.PrimaryKeyConstraint("model_id", "tag", name="pk_model_tags"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], "fk_model_tags_model_id", ondelete="CASCADE"),
    )
    op.create_index("ix_model_tags_tag", "model_tags", ["tag"])
    op.add_column("originals", sa.Column("key", sa.Text))
    op.execute('UPDATE originals SET "key" = sha256')
    with op.batch_alter_table("originals") as originals:
        originals.alter_column("key", nullable=False)
    op.create_table(
        "loose_files",
        sa.Column("key", sa.Text),
        sa.Column("due", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_loose_files"),
    )
    for table, texts in (("saved_views", ("name", "query")), ("comments", ("text", "pin"))):
        op.create_table(
            table,
            sa.Column("id", sa.String(32)),
            sa.Column("model_id", sa.Text, nullable=False),
            sa.Column("author", sa.Text),
            sa.Column("created", sa.DateTime, nullable=False),
            *(sa.Column(name, sa.Text, nullable=False) for name in texts),
            sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
        )
        op.create_index(f"ix_{table}_model_id", table, ["model_id"])


def _extend_models() -> None:
    required: dict[str, sa.types.TypeEngine[Any]] = {
        "project_id": sa.String(32),
        "version": sa.Integer(),
        "description": sa.Text(),
        "folded_name": _FOLDED,
        "folded_text": _FOLDED,
    }
    for name, kind in {**required, "owner": sa.Text(), "trashed": sa.DateTime()}.items():
        op.add_column("models", sa.Column(name, kind))
    connection = op.get_bind()
    fill = sa.text(
        "UPDATE models SET project_id = 'default', description = '', version = :version,"
        " folded_name = :name, folded_text = :text WHERE id = :id"
    )
    versions = Counter[str]()
    for row in connection.execute(sa.text("SELECT id, name, format FROM models ORDER BY created, id")).all():
        versions[row.name] += 1
        folded = {"name": row.name.casefold(), "text": f"{row.name}\n{row.format}".casefold()}
        connection.execute(fill, {"id": row.id, "version": versions[row.name], **folded})
    with op.batch_alter_table("models") as models:
        for name in required:
            models.alter_column(name, nullable=False)
        models.create_foreign_key("fk_models_project_id", "projects", ["project_id"], ["id"])
        models.create_unique_constraint(
            "uq_models_project_id_name_version", ["project_id", "name", "version"]
        )
    op.create_index("ix_models_folded_name_id", "models", ["folded_name", "id"])
