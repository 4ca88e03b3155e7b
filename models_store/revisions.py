"""Changing a collection, all or nothing, without a long transaction.

One writer at a time adds rows under the next revision number, which no reader sees until one
update publishes it. What a dead writer left behind is tidied away by the next.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, or_, select, true, update

from models_store.columns import annotations_text, escaped, json_text
from models_store.database import Database, LockHeldError
from models_store.inserting import insert_stored
from models_store.records import Collection, Record, find_records, key_conditions
from models_store.tables import collections, new_id, records

_ROWS_A_TRANSACTION = 20_000
_CHARACTERS_A_TRANSACTION = 8_000_000
_COLUMNS = ("key", "since", "collection_id", "position", "annotations", "metadata", "text")


class Revision:
    """The changes of one writer. `base` is the collection as readers see it meanwhile."""

    def __init__(self, database: Database, base: Collection) -> None:
        self.base = base
        self.size = base.size
        self._database = database
        self._draft = base._replace(revision=base.revision + 1)
        self._next_position = base.next_position
        self._texts_changed = False
        self._added: dict[str, tuple[Any, ...]] = {}
        self._replaced: set[str] = set()
        self._characters = 0
        self._hid_rows = False
        self._has_rows = bool(base.size)

    def find(self, ids: Iterable[str]) -> dict[str, Record]:
        """Records as they now stand, this revision's changes included."""
        wanted = set(ids)
        if not (wanted.isdisjoint(self._added) and wanted.isdisjoint(self._replaced)):
            self._write_hidden()
        with self._database.reading() as connection:
            return find_records(connection, self._draft, wanted if self._has_rows else ())

    def add(self, record: Record) -> None:
        self.size += 1
        self._texts_changed = True
        self._next_position += 1
        self._buffer(record, self._next_position - 1)

    def replace(self, old: Record, new: Record) -> None:
        self._texts_changed |= new.text != old.text
        self._replaced.add(old.id)
        self._buffer(new, old.position)

    def remove(self, record: Record) -> None:
        self.size -= 1
        self._texts_changed = True
        self._replaced.add(record.id)
        self._added.pop(record.id, None)
        self._write_if_many()

    @contextmanager
    def publishing(self, summary: dict[str, Any]) -> Iterator[Connection]:
        """Make the changes visible, together with whatever the caller writes in the block."""
        number = self._draft.revision
        with self._database.writing() as connection:
            for among in key_conditions(self.base, self._replaced):
                connection.execute(delete(records).where(among))
            self._insert(connection)
            _change(
                connection,
                self.base,
                revision=number,
                text_revision=number if self._texts_changed else self.base.text_revision,
                size=self.size,
                next_position=self._next_position,
                untidy=self._hid_rows,
                summary=summary,
            )
            yield connection

    def publish(self, summary: dict[str, Any]) -> None:
        with self.publishing(summary):
            pass

    def _buffer(self, record: Record, position: int) -> None:
        annotations = annotations_text(record.annotations)
        metadata = json_text(record.metadata) if record.metadata else "{}"
        key, text = escaped(self.base.key(record.id)), escaped(record.text)
        since = self._draft.revision
        self._added[record.id] = (key, since, self.base.id, position, annotations, metadata, text)
        self._characters += len(annotations) + len(metadata) + len(record.text)
        self._write_if_many()

    def _write_if_many(self) -> None:
        rows = max(len(self._added), len(self._replaced))
        if rows >= _ROWS_A_TRANSACTION or self._characters >= _CHARACTERS_A_TRANSACTION:
            self._write_hidden()

    def _write_hidden(self) -> None:
        number = self._draft.revision
        with self._database.writing() as connection:
            _change(connection, self.base, untidy=True)
            for among in key_conditions(self.base, self._replaced):
                connection.execute(delete(records).where(among, records.c.since == number))
                connection.execute(update(records).where(among).values(until=number))
            self._insert(connection)
        self._hid_rows |= bool(self._replaced)
        self._has_rows = True
        self._added, self._replaced, self._characters = {}, set(), 0

    def _insert(self, connection: Connection) -> None:
        insert_stored(connection, records, _COLUMNS, list(self._added.values()))


@contextmanager
def revising(database: Database, kind: str, name: str) -> Iterator[Revision]:
    """Wait for the turn to change a collection, which is new if `base.revision` is 0."""
    with database.locked(f"{kind}/{name}") as locked:
        collection = _find(locked, _named(kind, name)) or _create(locked, kind, name)
        if collection.untidy:
            _tidy(locked, collection)
        yield Revision(locked, collection)


def delete_collection(database: Database, kind: str, name: str) -> bool:
    """Hide a collection at once, leaving its rows to `sweep`. False if there was none."""
    with database.locked(f"{kind}/{name}") as locked:
        collection = _find(locked, _named(kind, name))
        if collection is None:
            return False
        with locked.writing() as connection:
            _change(connection, collection, name=None, untidy=True)
        return collection.revision > 0


def sweep(database: Database) -> None:
    """Remove the rows that nobody can see, except where a writer is at work."""
    with database.reading() as connection:
        query = select(collections).where(or_(collections.c.untidy, collections.c.revision == 0))
        untidy = [Collection(*row) for row in connection.execute(query)]
    for stale in untidy:
        lock = f"{stale.kind}/{stale.name}" if stale.name else stale.id
        with suppress(LockHeldError), database.locked(lock, wait=False) as locked:
            # It may have changed while another held the lock.
            collection = _find(locked, collections.c.id == stale.id)
            if collection is None or collection.name != stale.name:
                continue
            _tidy(locked, collection)
            if not (collection.name and collection.revision):
                with locked.writing() as connection:
                    connection.execute(delete(collections).where(collections.c.id == collection.id))


def _named(kind: str, name: str) -> ColumnElement[bool]:
    return (collections.c.kind == kind) & (collections.c.name == name)


def _find(database: Database, condition: ColumnElement[bool]) -> Collection | None:
    with database.reading() as connection:
        row = connection.execute(select(collections).where(condition)).first()
    return Collection(*row) if row else None


def _create(database: Database, kind: str, name: str) -> Collection:
    collection = Collection(new_id(), kind, name, 0, 0, 0, 0, untidy=False, summary={})
    with database.writing() as connection:
        connection.execute(insert(collections), collection._asdict())
    return collection


def _change(connection: Connection, collection: Collection, **values: Any) -> None:
    as_read = (collections.c.id == collection.id, collections.c.revision == collection.revision)
    if not connection.execute(update(collections).where(*as_read), values).rowcount:
        raise RuntimeError("a collection was changed by someone who did not hold its lock")


def _tidy(database: Database, collection: Collection) -> None:
    revision = collection.revision
    owned = records.c.collection_id == collection.id
    unseen = or_(records.c.since > revision, records.c.until <= revision)
    with database.reading() as connection:
        last = connection.scalar(select(func.max(records.c.position)).where(owned)) or 0
    step = _ROWS_A_TRANSACTION // 4
    for start in range(0, last + 1, step):
        rows = owned & records.c.position.between(start, start + step - 1)
        with database.writing() as connection:
            connection.execute(delete(records).where(rows, unseen if collection.name else true()))
            restored = update(records).where(rows, records.c.until > revision)
            connection.execute(restored.values(until=None))
    with database.writing() as connection:
        _change(connection, collection, untidy=False)
