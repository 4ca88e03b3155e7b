"""The schema. Ids are random, so none is ever reused and rows can move between stores."""

import secrets
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Select,
    Table,
    Text,
    UniqueConstraint,
)

from models_store.columns import AnnotationsText, AnyText, JsonText

REVISION = "0001"
"""The newest migration."""

Query = Select[*tuple[Any, ...]]

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
    }
)


def new_id() -> str:
    return secrets.token_hex(8)


# A dataset of documents, or the items of a fusion.
collections = Table(
    "collections",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text),  # Null once deleted.
    Column("revision", Integer, nullable=False),  # 0 until the first write is published.
    Column("text_revision", Integer, nullable=False),  # The last that changed more than labels.
    Column("size", Integer, nullable=False),
    Column("next_position", BigInteger, nullable=False),
    Column("untidy", Boolean, nullable=False),  # Whether it may own rows that nobody can see.
    Column("summary", JsonText, nullable=False),
    UniqueConstraint("kind", "name"),
)

# A row is visible while since <= its collection's revision < until.
records = Table(
    "records",
    metadata,
    # "<collection_id>/<id>". As one column, no planner can look it up through the wrong index.
    Column("key", AnyText, primary_key=True),
    Column("since", Integer, primary_key=True, autoincrement=False),
    Column("until", Integer),
    Column("collection_id", Text, ForeignKey(collections.c.id), nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("annotations", AnnotationsText, nullable=False),
    Column("metadata", JsonText, nullable=False),
    Column("text", AnyText, nullable=False),
    Index("records_in_order", "collection_id", "position"),
    Index("records_by_revision", "collection_id", "since"),
)

models = Table(
    "models",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text),  # Null once deleted.
    Column("active_version", Integer),
    Column("last_version", Integer, nullable=False),
    # When the latest change to the active version was asked for, and the latest that replaced
    # the model whole. They tell a training that it has been overtaken.
    Column("changed_at", Double, nullable=False),
    Column("replaced_at", Double, nullable=False),
    UniqueConstraint("kind", "name"),
)

versions = Table(
    "versions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("model_id", Text, ForeignKey(models.c.id), nullable=False),
    Column("number", Integer),  # Null until published, and once deleted.
    Column("created_at", Double, nullable=False),
    Column("settings", JsonText, nullable=False),
    Column("metrics", JsonText, nullable=False),
    Column("warnings", JsonText, nullable=False),
    Column("arrays", JsonText, nullable=False),  # The type and shape of each, by name.
    Column("details", JsonText, nullable=False),
    UniqueConstraint("model_id", "number"),
)

hypotheses = Table(
    "hypotheses",
    metadata,
    Column("version_id", Text, ForeignKey(versions.c.id), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("topic", AnyText, nullable=False),
    Column("term", AnyText, nullable=False),
    Column("condition", AnyText, nullable=False),
    Column("learner", AnyText, nullable=False),
    Column("confidence", Double, nullable=False),
    sqlite_with_rowid=False,
)

# A version that is built on another.
bindings = Table(
    "bindings",
    metadata,
    Column("version_id", Text, ForeignKey(versions.c.id), primary_key=True),
    Column("bound_id", Text, ForeignKey(versions.c.id), primary_key=True),
)

# The arrays of a version, or the file that a job will import, in pieces.
chunks = Table(
    "chunks",
    metadata,
    Column("owner_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("data", LargeBinary, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("task", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("progress", Double, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("error", AnyText),
    Column("result", JsonText),
    Column("arguments", JsonText, nullable=False),
    Index("jobs_by_age", "created_at"),
    Index("jobs_by_state", "state"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)
