"""Reading collections of records. Use one `Database.reading` for a collection and its rows."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Text, or_, select, type_coerce

from models_store.columns import annotations_text
from models_store.tables import Query, collections, records

_KEYS_A_QUERY = 2000
_ROWS_A_FETCH = 500


class Collection(NamedTuple):
    id: str
    kind: str
    name: str
    revision: int
    text_revision: int
    size: int
    next_position: int
    untidy: bool
    summary: dict[str, Any]

    def key(self, record_id: str) -> str:
        return f"{self.id}/{record_id}"


class Record(NamedTuple):
    id: str
    annotations: dict[str, Any]
    metadata: dict[str, Any]
    text: str
    position: int = -1
    """Its place in the collection, given when it is first written."""


def find_collection(connection: Connection, kind: str, name: str) -> Collection | None:
    row = connection.execute(_published(kind).where(collections.c.name == name)).first()
    return Collection(*row) if row else None


def list_collections(connection: Connection, kind: str, after: str, limit: int) -> list[Collection]:
    query = _published(kind).where(collections.c.name > after).order_by(collections.c.name)
    return [Collection(*row) for row in connection.execute(query.limit(limit))]


def scan(
    connection: Connection, collection: Collection, *, after: int = -1, mentioning: str = ""
) -> Iterator[Record]:
    """Stream the records past a position, in order; `mentioning` is a string in the annotations."""
    query = _records(collection).where(records.c.collection_id == collection.id)
    query = query.where(records.c.position > after).order_by(records.c.position)
    if mentioning:
        annotations = type_coerce(records.c.annotations, Text)
        query = query.where(annotations.contains(annotations_text(mentioning), autoescape=True))
    return _fetch(connection, collection, query.execution_options(yield_per=_ROWS_A_FETCH))


def browse(
    connection: Connection, collection: Collection, ids: list[str], after: int, mentioning: str
) -> Iterable[Record]:
    """As `scan`, but if there are `ids`, of just those records."""
    if not ids:
        return scan(connection, collection, after=after, mentioning=mentioning)
    named = find_records(connection, collection, ids).values()
    return sorted((each for each in named if each.position > after), key=attrgetter("position"))


def changed_since(connection: Connection, collection: Collection, revision: int) -> list[Record]:
    """The records that were added or changed after a revision."""
    later = (records.c.collection_id == collection.id, records.c.since > revision)
    return list(_fetch(connection, collection, _records(collection).where(*later)))


def find_records(
    connection: Connection, collection: Collection, ids: Iterable[str]
) -> dict[str, Record]:
    return {
        record.id: record
        for among in key_conditions(collection, ids)
        for record in _fetch(connection, collection, _records(collection).where(among))
    }


def key_conditions(collection: Collection, ids: Iterable[str]) -> Iterator[ColumnElement[bool]]:
    """Conditions that together pick these ids, each small enough for one statement."""
    keys = [collection.key(record_id) for record_id in ids]
    for start in range(0, len(keys), _KEYS_A_QUERY):
        yield records.c.key.in_(keys[start : start + _KEYS_A_QUERY])


def _published(kind: str) -> Query:
    return select(collections).where(collections.c.kind == kind, collections.c.revision > 0)


def _records(collection: Collection) -> Query:
    columns = records.c["key", "annotations", "metadata", "text", "position"]
    return select(*columns).where(
        records.c.since + 0 <= collection.revision,  # The sum keeps planners off this index.
        or_(records.c.until.is_(None), records.c.until > collection.revision),
    )


def _fetch(connection: Connection, collection: Collection, query: Query) -> Iterator[Record]:
    prefix = len(collection.key(""))
    with connection.execute(query) as result:
        for rows in result.partitions(_ROWS_A_FETCH):
            for key, annotations, metadata, text, position in rows:
                yield Record(key[prefix:], annotations, metadata, text, position)
