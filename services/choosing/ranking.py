"""A whole dataset in the order in which a reviewer would go through it."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from models_store import records
from models_store.records import Collection
from services.choosing.pools import judged_in, pool_in
from services.corpus import RELEVANT, UNJUDGED
from services.datasets.reading import as_document
from services.documents import Document
from services.errors import InvalidError
from services.selection.offering import probabilities_of_all

_DOCUMENTS_A_STEP = 1000
_WORDS = {True: "relevant", None: "unjudged", False: "irrelevant"}


class Place(NamedTuple):
    id: str
    verdict: bool | None
    probability: float | None
    """None for a document without text."""


def rank(
    connection: Connection, dataset: Collection, topic: str, query: str, language: str
) -> list[Place]:
    """The relevant documents, then the unjudged from the likeliest, then the irrelevant."""
    stored = pool_in(connection, dataset, language)
    by_id = judged_in(connection, dataset, topic).by_id
    verdicts, keywords = stored.verdicts(by_id), stored.query(query)
    if RELEVANT not in verdicts and keywords is None:
        raise InvalidError(
            f"rank: no text is relevant to {topic!r} yet. Judge one, or give a query."
        )
    probabilities = probabilities_of_all(stored.pool, verdicts, keywords)
    probabilities[verdicts != UNJUDGED] = verdicts[verdicts != UNJUDGED] == RELEVANT
    known = {each: float(probabilities[row]) for each, row in stored.row_of_id.items()}
    ids = (record.id for record in records.scan(connection, dataset))
    places = [Place(each, by_id.get(each), known.get(each)) for each in ids]
    groups = list(_WORDS)
    return sorted(
        places, key=lambda place: (groups.index(place.verdict), -(place.probability or 0))
    )


def ranked_documents(
    connection: Connection, dataset: Collection, topic: str, places: list[Place]
) -> Iterator[Document]:
    for first in range(0, len(places), _DOCUMENTS_A_STEP):
        step = places[first : first + _DOCUMENTS_A_STEP]
        found = records.find_records(connection, dataset, (place.id for place in step))
        for number, place in enumerate(step, first + 1):
            document = as_document(found[place.id])
            document.metadata |= {
                f"rank:{topic}": number,
                f"verdict:{topic}": _WORDS[place.verdict],
            }
            if place.probability is not None:
                document.metadata[f"probability:{topic}"] = round(place.probability, 4)
            yield document
