"""API keys, of which only digests are kept."""

from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from models_store.tables import api_keys


class Key(NamedTuple):
    digest: str
    name: str
    role: str
    created_at: float
    revoked_at: float | None = None


def add_key(connection: Connection, key: Key) -> None:
    connection.execute(insert(api_keys), key._asdict())


def list_keys(connection: Connection) -> list[Key]:
    query = select(api_keys).order_by(api_keys.c.created_at)
    return [Key(*row) for row in connection.execute(query)]


def revoke_key(connection: Connection, name: str, now: float) -> bool:
    statement = update(api_keys).where(api_keys.c.name == name, api_keys.c.revoked_at.is_(None))
    return connection.execute(statement, {"revoked_at": now}).rowcount > 0
