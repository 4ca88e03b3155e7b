"""A stored dataset as the method sees it: distinct texts, and the verdicts on one topic."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from models_store import records
from models_store.records import Collection, Record
from services.corpus import IRRELEVANT, RELEVANT, fingerprints
from services.datasets.reading import as_document, find_dataset
from services.datasets.tally import Tally
from services.documents import is_blank
from services.linear.rows import Rows
from services.numerics.arrays import Flags, Indices
from services.selection.learner import Verdicts
from services.selection.pool import Pool, build_pool
from services.store import Store

_BYTES_PER_ID = 160
"""A short string with its entry in a dict."""


class StoredPool(NamedTuple):
    pool: Pool
    ids: list[str]
    """For each row, the first document with that text."""
    row_of_id: dict[str, int]
    """Copies share a row, and documents without text have none."""
    text_revision: int

    def bytes_taken(self) -> int:
        return self.pool.bytes_taken() + _BYTES_PER_ID * len(self.row_of_id)

    def mask(self, ids: Iterable[str]) -> Flags:
        mask = np.zeros(self.pool.size + 1, np.bool_)
        mask[self._rows(ids)] = True
        return mask[:-1]

    def verdicts(self, by_id: dict[str, bool]) -> Verdicts:
        """A text is relevant if any of its copies is."""
        rows, verdicts = self._rows(by_id), np.zeros(self.pool.size + 1, np.int8)
        verdicts[rows] = IRRELEVANT
        verdicts[rows[np.fromiter(by_id.values(), np.bool_)]] = RELEVANT
        return verdicts[:-1]

    def query(self, text: str) -> Rows | None:
        """None if no document has any of its words."""
        row = self.pool.index.read(text) if text else None
        return row if row and len(row.columns) else None

    def _rows(self, ids: Iterable[str]) -> Indices:
        """An id without a row gets -1, for which callers keep a spare place."""
        return np.array([self.row_of_id.get(each, -1) for each in ids], np.int64)


class Judged(NamedTuple):
    """The verdicts on a topic at one revision."""

    topic: str
    by_id: dict[str, bool]
    is_exhaustive: bool
    revision: int

    def bytes_taken(self) -> int:
        return _BYTES_PER_ID * len(self.by_id)

    def can_follow(self, dataset: Collection) -> bool:
        """Whether the records that have changed since tell all, and are only relabelled ones."""
        is_exhaustive = self.topic in Tally(dataset.summary).exhaustive
        return is_exhaustive == self.is_exhaustive and dataset.text_revision <= self.revision

    def taking(self, changed: Iterable[Record], dataset: Collection) -> "Judged":
        by_id, exhaustive = self.by_id.copy(), [self.topic] * self.is_exhaustive
        for record in changed:
            verdict = as_document(record).verdict(self.topic, exhaustive)
            if verdict is None:
                by_id.pop(record.id, None)
            else:
                by_id[record.id] = verdict
        return self._replace(by_id=by_id, revision=dataset.revision)


def pool_in(connection: Connection, dataset: Collection, language: str) -> StoredPool:
    scanned = records.scan(connection, dataset)
    texts = {record.id: record.text for record in scanned if not is_blank(record.text)}
    keys = fingerprints(list(texts.values())).tolist()
    rows: dict[int, int] = {}
    ids: list[str] = []
    row_of_id = {}
    for record_id, key in zip(texts, keys, strict=True):
        if key not in rows:
            rows[key] = len(ids)
            ids.append(record_id)
        row_of_id[record_id] = rows[key]
    pool = build_pool([texts[record_id] for record_id in ids], language)
    return StoredPool(pool, ids, row_of_id, dataset.text_revision)


def judged_in(connection: Connection, dataset: Collection, topic: str) -> Judged:
    is_exhaustive = topic in Tally(dataset.summary).exhaustive
    candidates = records.scan(connection, dataset, mentioning="" if is_exhaustive else topic)
    return Judged(topic, {}, is_exhaustive, 0).taking(candidates, dataset)


def read_pool(store: Store, name: str, language: str) -> StoredPool:
    with store.database.reading() as connection:
        return pool_in(connection, find_dataset(connection, name), language)


def read_judged(store: Store, name: str, topic: str) -> Judged:
    with store.database.reading() as connection:
        return judged_in(connection, find_dataset(connection, name), topic)
