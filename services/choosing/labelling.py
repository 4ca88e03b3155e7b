"""`next`: the documents to judge now."""

from collections.abc import Iterator

from models_store import records
from models_store.records import Collection
from services.choosing.cache import Cache
from services.choosing.pools import Judged, StoredPool, read_judged, read_pool
from services.config import MEGABYTE
from services.datasets.editing import editing
from services.datasets.reading import find_dataset
from services.datasets.tally import Tally
from services.processes.children import Children
from services.selection.offering import offer
from services.selection.results import Offer, Offers
from services.selection.settings import NextRequest
from services.selection.stopping import review
from services.store import Store

_pools = Cache[StoredPool](StoredPool.bytes_taken)
_judged = Cache[Judged](Judged.bytes_taken)
_SHARE_OF_VERDICTS = 1 / 8


def next_documents(store: Store, children: Children, name: str, request: NextRequest) -> Offers:
    """Whole datasets are read in a child, so that this process stays free to score."""
    with store.database.reading() as connection:
        dataset = find_dataset(connection, name)
    stored = _current_pool(store, children, dataset, request.language)
    verdicts = stored.verdicts(_current_judged(store, children, dataset, request.topic).by_id)
    query = stored.query(request.query)
    excluded = stored.mask(request.exclude)
    chosen = offer(stored.pool, verdicts, excluded, query, request.goal, request.count)
    ids = [stored.ids[row] for row in chosen.rows]
    with store.database.reading() as connection:
        found = records.find_records(connection, find_dataset(connection, name), ids)
    if found and request.topic not in dataset.summary.get("picked", ()):
        _note_picked(store, name, request.topic)
    return Offers(
        documents=[
            Offer(id=record.id, text=record.text, probability=share, metadata=record.metadata)
            for record, share in zip(map(found.get, ids), chosen.probabilities, strict=True)
            if record
        ],
        basis=chosen.basis,
        progress=review(verdicts, chosen.remaining),
        warnings=list(_warnings(dataset, request, query_is_known=query is not None)),
    )


def _current_pool(
    store: Store, children: Children, dataset: Collection, language: str
) -> StoredPool:
    def update(kept: StoredPool | None) -> StoredPool:
        if kept and kept.text_revision >= dataset.text_revision:
            return kept
        return children.call_now(read_pool, store, dataset.name, language)

    room = store.config.index_mb * MEGABYTE * (1 - _SHARE_OF_VERDICTS)
    return _pools.refresh((dataset.id, language), update, int(room))


def _current_judged(store: Store, children: Children, dataset: Collection, topic: str) -> Judged:
    def update(kept: Judged | None) -> Judged:
        with store.database.reading() as connection:
            latest = find_dataset(connection, dataset.name)
            if kept and kept.can_follow(latest):
                return kept.taking(records.changed_since(connection, latest, kept.revision), latest)
        return children.call_now(read_judged, store, dataset.name, topic)

    room = store.config.index_mb * MEGABYTE * _SHARE_OF_VERDICTS
    return _judged.refresh((dataset.id, topic), update, int(room))


def _note_picked(store: Store, name: str, topic: str) -> None:
    with editing(store, name) as editor:
        tally = editor.tally
        if len(tally.picked) >= store.config.max_topics:  # Some were asked for but never judged.
            tally.picked &= tally.topics.keys()
        tally.picked.add(topic)


def _warnings(dataset: Collection, request: NextRequest, query_is_known: bool) -> Iterator[str]:
    if request.query.strip() and not query_is_known:
        yield "No document has any word of the query, so it was ignored. Try other words."
    if request.topic not in dataset.summary.get("verdicts", ()):
        folded = request.topic.casefold()
        for topic in Tally(dataset.summary).topics:
            if topic != request.topic and topic.casefold() == folded:
                yield f"This is a new topic. The dataset already has {topic!r}."
