"""Create the store."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(name: str, *definition: Any) -> sa.Column[Any]:
    return sa.Column(name, *definition, nullable=False)


def _key(name: str, *definition: Any) -> sa.Column[Any]:
    return sa.Column(name, *definition, primary_key=True, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "collections",
        _key("id", sa.Text),
        _required("kind", sa.Text),
        sa.Column("name", sa.Text),
        _required("revision", sa.Integer),
        _required("text_revision", sa.Integer),
        _required("size", sa.Integer),
        _required("next_position", sa.BigInteger),
        _required("untidy", sa.Boolean),
        _required("summary", sa.Text),
        sa.UniqueConstraint("kind", "name"),
    )
    op.create_table(
        "records",
        _key("key", sa.Text),
        _key("since", sa.Integer),
        sa.Column("until", sa.Integer),
        _required("collection_id", sa.Text, sa.ForeignKey("collections.id")),
        _required("position", sa.BigInteger),
        _required("annotations", sa.Text),
        _required("metadata", sa.Text),
        _required("text", sa.Text),
        sa.Index("records_in_order", "collection_id", "position"),
        sa.Index("records_by_revision", "collection_id", "since"),
    )
    op.create_table(
        "models",
        _key("id", sa.Text),
        _required("kind", sa.Text),
        sa.Column("name", sa.Text),
        sa.Column("active_version", sa.Integer),
        _required("last_version", sa.Integer),
        _required("changed_at", sa.Double),
        _required("replaced_at", sa.Double),
        sa.UniqueConstraint("kind", "name"),
    )
    op.create_table(
        "versions",
        _key("id", sa.Text),
        _required("model_id", sa.Text, sa.ForeignKey("models.id")),
        sa.Column("number", sa.Integer),
        _required("created_at", sa.Double),
        _required("settings", sa.Text),
        _required("metrics", sa.Text),
        _required("warnings", sa.Text),
        _required("arrays", sa.Text),
        _required("details", sa.Text),
        sa.UniqueConstraint("model_id", "number"),
    )
    op.create_table(
        "hypotheses",
        _key("version_id", sa.Text, sa.ForeignKey("versions.id")),
        _key("position", sa.Integer),
        _required("topic", sa.Text),
        _required("term", sa.Text),
        _required("condition", sa.Text),
        _required("learner", sa.Text),
        _required("confidence", sa.Double),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "bindings",
        _key("version_id", sa.Text, sa.ForeignKey("versions.id")),
        _key("bound_id", sa.Text, sa.ForeignKey("versions.id")),
    )
    op.create_table(
        "chunks",
        _key("owner_id", sa.Text),
        _key("name", sa.Text),
        _key("position", sa.Integer),
        _required("data", sa.LargeBinary),
    )
    op.create_table(
        "jobs",
        _key("id", sa.Text),
        _required("task", sa.Text),
        _required("subject", sa.Text),
        _required("state", sa.Text),
        _required("progress", sa.Double),
        _required("created_at", sa.Double),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double),
        sa.Column("error", sa.Text),
        sa.Column("result", sa.Text),
        _required("arguments", sa.Text),
        sa.Index("jobs_by_age", "created_at"),
        sa.Index("jobs_by_state", "state"),
    )
    op.create_table(
        "api_keys",
        _key("digest", sa.Text),
        _required("name", sa.Text),
        _required("role", sa.Text),
        _required("created_at", sa.Double),
        sa.Column("revoked_at", sa.Double),
    )
