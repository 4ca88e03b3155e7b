"""Long byte strings, written in short transactions."""

from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, delete, insert, select

from models_store.database import Database
from models_store.tables import chunks

CHUNK_BYTES = 1 << 20
_CHUNKS_A_TRANSACTION = 16


def write(database: Database, owner_id: str, pieces: Iterable[tuple[str, bytes]]) -> None:
    """Store named pieces; those of one name are read back in this order."""
    rows: list[dict[str, object]] = []
    for position, (name, data) in enumerate(pieces):
        rows.append({"owner_id": owner_id, "name": name, "position": position, "data": data})
        if len(rows) == _CHUNKS_A_TRANSACTION:
            _insert(database, rows)
            rows = []
    if rows:
        _insert(database, rows)


def read(connection: Connection, owner_id: str, name: str) -> Iterator[bytes]:
    query = select(chunks.c.data).where(chunks.c.owner_id == owner_id, chunks.c.name == name)
    return iter(
        connection.scalars(query.order_by(chunks.c.position).execution_options(yield_per=4))
    )


def owners(connection: Connection, name: str) -> list[str]:
    query = select(chunks.c.owner_id).where(chunks.c.name == name).distinct()
    return list(connection.scalars(query))


def remove(database: Database, owner_id: str) -> None:
    owned = chunks.c.owner_id == owner_id
    some = select(chunks.c.position).where(owned).limit(_CHUNKS_A_TRANSACTION)
    removed = True
    while removed:
        with database.writing() as connection:
            statement = delete(chunks).where(owned, chunks.c.position.in_(some))
            removed = connection.execute(statement).rowcount > 0


def _insert(database: Database, rows: list[dict[str, object]]) -> None:
    with database.writing() as connection:
        connection.execute(insert(chunks), rows)
