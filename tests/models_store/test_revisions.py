import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sqlalchemy import func, select

from models_store import records, revisions, tables
from models_store.database import LockHeldError
from models_store.records import Record
from services.store import open_store


@pytest.fixture(autouse=True)
def small_transactions(monkeypatch):
    monkeypatch.setattr(revisions, "_ROWS_A_TRANSACTION", 4)


def visible(database):
    with database.reading() as connection:
        collection = records.find_collection(connection, "kind", "name")
        found = list(records.scan(connection, collection)) if collection else []
    assert len(found) == (collection.size if collection else 0)
    return [(record.id, record.text) for record in found]


def stored_rows(database):
    with database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(tables.records))


def write(revision, key, text):
    old, new = revision.find([key]).get(key), Record(key, {}, {}, text or "")
    if text is None and old:
        revision.remove(old)
    elif text is not None:
        revision.replace(old, new) if old else revision.add(new)


def test_readers_see_only_what_was_published(store):
    database, chance, published = store.database, random.Random(0), {}
    for turn in range(25):
        draft = dict(published)
        with suppress(InterruptedError), revisions.revising(database, "kind", "name") as revision:
            for step in range(chance.randrange(20)):
                key, text = (
                    str(chance.randrange(12)),
                    chance.choice([None, f"{turn}.{step}", "same"]),
                )
                write(revision, key, text)
                draft.pop(key, None) if text is None else draft.update({key: text})
            assert visible(database) == list(published.items())
            if chance.random() < 0.4:
                raise InterruptedError
            revision.publish({})
            published = draft
        assert visible(database) == list(published.items())
    revisions.sweep(database)
    assert stored_rows(database) == len(published)


def test_any_text_comes_back_unchanged(store):
    texts = ["a\0b", "\uffff0", "\uffff\uffff\0", "", "밀 \U0001f33e", "100%_\\"]
    with revisions.revising(store.database, "kind", "name") as revision:
        for text in texts:
            revision.add(Record(f"id{text}", {text: text}, {text: [2**70]}, text))
        revision.publish({})
    with store.database.reading() as connection:
        collection = records.find_collection(connection, "kind", "name")
        for text in texts:
            (record,) = records.find_records(connection, collection, [f"id{text}"]).values()
            assert record[:4] == (f"id{text}", {text: text}, {text: [2**70]}, text)
            assert record in list(records.scan(connection, collection, mentioning=text))


def test_a_scan_left_half_read_does_not_hold_its_connection_in_the_past(store, monkeypatch):
    monkeypatch.setattr(revisions, "_ROWS_A_TRANSACTION", 5000)
    with revisions.revising(store.database, "kind", "name") as revision:
        for number in range(1200):
            revision.add(Record(str(number), {}, {}, "text"))
        revision.publish({})
    with store.database.reading() as connection:
        rows = records.scan(connection, records.find_collection(connection, "kind", "name"))
        next(rows)
    revisions.delete_collection(open_store(store.config).database, "kind", "name")
    assert visible(store.database) == []


def test_writers_take_turns(store):
    def increment(_):
        with revisions.revising(store.database, "kind", "name") as revision:
            old = revision.find(["count"]).get("count")
            write(revision, "count", str(int(old.text) + 1 if old else 1))
            revision.publish({})

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(increment, range(20)))
    assert visible(store.database) == [("count", "20")]


def test_sweeping_spares_a_writer_at_work_and_removes_a_deleted_collection(store):
    with revisions.revising(store.database, "kind", "name") as revision:
        for number in range(10):
            write(revision, str(number), "text")
        revisions.sweep(store.database)
        revision.publish({})
    assert len(visible(store.database)) == 10
    assert revisions.delete_collection(store.database, "kind", "name")
    assert visible(store.database) == []
    revisions.sweep(store.database)
    assert stored_rows(store.database) == 0


def test_a_lock_is_held_until_its_block_ends(store):
    with (
        store.database.locked("one"),
        pytest.raises(LockHeldError),
        store.database.locked("one", wait=False),
    ):
        pass
    with store.database.locked("one", wait=False) as locked:
        locked.ping()
