"""The versions of models. One is written without a number, and published by getting one."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import count, repeat
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from models_store import chunks
from models_store.database import Database, LockHeldError
from models_store.inserting import insert_columns
from models_store.tables import bindings, hypotheses, models, versions

HypothesisRow = tuple[str, str, str, str, float]

_ROWS_A_TRANSACTION = 20_000
_HYPOTHESIS = ("topic", "term", "condition", "learner", "confidence")


class Version(NamedTuple):
    id: str
    number: int
    created_at: float
    settings: dict[str, Any]
    metrics: dict[str, Any]
    warnings: list[str]


class Contents(NamedTuple):
    settings: dict[str, Any]
    metrics: dict[str, Any]
    warnings: list[str]
    arrays: dict[str, tuple[str, list[int]]]
    details: dict[str, Any]


def writing_versions(
    database: Database, model_id: str, *, wait: bool = True
) -> AbstractContextManager[Database]:
    """The turn to add a version to a model; `sweep` leaves the model alone meanwhile."""
    return database.locked(f"model/{model_id}", wait=wait)


def write_hidden(
    database: Database,
    version_id: str,
    model_id: str,
    contents: Contents,
    rows: Sequence[HypothesisRow],
) -> None:
    with database.writing() as connection:
        header = {"id": version_id, "model_id": model_id, "created_at": 0}
        connection.execute(insert(versions), header | contents._asdict())
    for start in range(0, len(rows), _ROWS_A_TRANSACTION):
        values = zip(*rows[start : start + _ROWS_A_TRANSACTION], strict=True)
        place = {"version_id": repeat(version_id), "position": count(start)}
        with database.writing() as connection:
            insert_columns(
                connection, hypotheses, **place, **dict(zip(_HYPOTHESIS, values, strict=True))
            )


def publish(connection: Connection, version_id: str, number: int, now: float) -> None:
    values = {"number": number, "created_at": now}
    connection.execute(update(versions).where(versions.c.id == version_id), values)


def bind(connection: Connection, version_id: str, bound_ids: Iterable[str]) -> bool:
    """Record what a version is built on. False if any of that has been deleted."""
    for bound_id in set(bound_ids):
        published = select(versions.c.id).where(
            versions.c.id == bound_id, versions.c.number.is_not(None)
        )
        if connection.scalar(published.with_for_update(read=True)) is None:
            return False
        connection.execute(insert(bindings), {"version_id": version_id, "bound_id": bound_id})
    return True


def hide(connection: Connection, version_ids: Sequence[str]) -> list[tuple[str, str, int]]:
    """Unpublish versions for `sweep` to remove.

    Returns the kind, name and number of the versions that are built on them: if there are any,
    the caller must roll back.
    """
    connection.execute(update(versions).where(versions.c.id.in_(version_ids)), {"number": None})
    connection.execute(delete(bindings).where(bindings.c.version_id.in_(version_ids)))
    dependants = (
        select(models.c.kind, models.c.name, versions.c.number)
        .join_from(bindings, versions, bindings.c.version_id == versions.c.id)
        .join(models)
        .where(bindings.c.bound_id.in_(version_ids))
    )
    return [(kind, name, number) for kind, name, number in connection.execute(dependants)]


def version_ids(connection: Connection, model_id: str) -> dict[int, str]:
    """The ids of a model's published versions, by number."""
    query = select(versions.c.number, versions.c.id).where(
        versions.c.model_id == model_id, versions.c.number.is_not(None)
    )
    return dict(connection.execute(query).all())


def published_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(versions.c.id).where(versions.c.number.is_not(None))))


def list_versions(connection: Connection, model_id: str, start: int, limit: int) -> list[Version]:
    """Published versions, from number `start` upwards."""
    query = select(*versions.c[Version._fields]).where(
        versions.c.model_id == model_id, versions.c.number >= start
    )
    rows = connection.execute(query.order_by(versions.c.number).limit(limit))
    return [Version(*row) for row in rows]


def read_contents(connection: Connection, version_id: str) -> Contents | None:
    query = select(*versions.c[Contents._fields]).where(
        versions.c.id == version_id, versions.c.number.is_not(None)
    )
    row = connection.execute(query).first()
    return Contents(*row) if row else None


def read_hypotheses(connection: Connection, version_id: str) -> Iterable[Sequence[Any]]:
    query = select(*hypotheses.c[_HYPOTHESIS]).where(hypotheses.c.version_id == version_id)
    return connection.execute(query.order_by(hypotheses.c.position))


def sweep(database: Database) -> None:
    """Remove deleted models, and the versions that were deleted or never published."""
    hidden = versions.c.number.is_(None)
    deleted = models.c.name.is_(None)
    owns = versions.c.model_id == models.c.id
    with database.reading() as connection:
        untidy = select(models.c.id).where(deleted | exists().where(owns, hidden))
        model_ids = list(connection.scalars(untidy))
    for model_id in model_ids:
        with suppress(LockHeldError), writing_versions(database, model_id, wait=False) as locked:
            with locked.reading() as connection:
                query = select(versions.c.id).where(versions.c.model_id == model_id, hidden)
                hidden_ids = list(connection.scalars(query))
            for version_id in hidden_ids:
                _remove(locked, version_id)
            with locked.writing() as connection:
                emptied = (models.c.id == model_id, deleted, ~exists().where(owns))
                connection.execute(delete(models).where(*emptied))


def _remove(database: Database, version_id: str) -> None:
    chunks.remove(database, version_id)
    owned = hypotheses.c.version_id == version_id
    with database.reading() as connection:
        last = connection.scalar(select(func.max(hypotheses.c.position)).where(owned)) or 0
    for start in range(0, last + 1, _ROWS_A_TRANSACTION):
        with database.writing() as connection:
            early = hypotheses.c.position < start + _ROWS_A_TRANSACTION
            connection.execute(delete(hypotheses).where(owned, early))
    with database.writing() as connection:
        connection.execute(delete(versions).where(versions.c.id == version_id))
