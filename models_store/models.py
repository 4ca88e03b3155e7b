"""Named models, and which of their versions is active."""

from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Connection, insert, select, update
from sqlalchemy.exc import IntegrityError

from models_store.database import Database
from models_store.tables import Query, models, new_id


class Model(NamedTuple):
    id: str
    kind: str
    name: str
    active_version: int | None
    last_version: int
    changed_at: float
    replaced_at: float


def find_model(connection: Connection, kind: str, name: str) -> Model | None:
    return _first(connection, select(models).where(models.c.kind == kind, models.c.name == name))


def ensure_model(database: Database, kind: str, name: str) -> Model:
    """The model of this name, made without any version if there is none."""
    while True:
        with database.reading() as connection:
            if model := find_model(connection, kind, name):
                return model
        # Another process may make it first.
        with suppress(IntegrityError), database.writing() as connection:
            connection.execute(insert(models), Model(new_id(), kind, name, None, 0, 0, 0)._asdict())


def hold_model(connection: Connection, model_id: str) -> Model | None:
    """The model, kept from other writers until the transaction ends; None if it was deleted."""
    query = select(models).where(models.c.id == model_id, models.c.name.is_not(None))
    return _first(connection, query.with_for_update(key_share=True))


def list_models(connection: Connection, kind: str, after: str, limit: int) -> list[Model]:
    query = select(models).where(
        models.c.kind == kind, models.c.name > after, models.c.last_version > 0
    )
    return [Model(*row) for row in connection.execute(query.order_by(models.c.name).limit(limit))]


def change_model(connection: Connection, model_id: str, **values: Any) -> None:
    connection.execute(update(models).where(models.c.id == model_id), values)


def _first(connection: Connection, query: Query) -> Model | None:
    row = connection.execute(query).first()
    return Model(*row) if row else None
