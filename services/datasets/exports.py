"""A dataset as a file, if wanted with what a filter makes of each document."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pydantic import Field

from models_store import records
from services.choosing.ranking import rank, ranked_documents
from services.datasets.reading import as_document, find_dataset
from services.documents import Document
from services.files.export import ExportFormat, write_documents
from services.filtering.reports import topics as topic_reports
from services.kinds.filters import KIND as FILTERS
from services.models.catalog import find_versions
from services.models.storage import read_artifact
from services.schema import Label, Name, Schema
from services.scoring.cache import load_tables
from services.store import Store
from services.text.languages import Language

_DOCUMENTS_A_STEP = 512


class ExportQuery(Schema):
    format: ExportFormat = "jsonl"
    filter: Name | None = Field(
        default=None, description="Add this filter's probabilities, as `score:TOPIC` columns."
    )
    rank: Label | None = Field(
        default=None,
        description="Order by this topic: the relevant, the unjudged from the likeliest, then the "
        "irrelevant. Adds `rank:TOPIC`, `verdict:TOPIC` and `probability:TOPIC` columns.",
    )
    query: str = Field(default="", max_length=10_000, description="Keywords for `rank`.")
    language: Language = "english"


def export_dataset(store: Store, name: str, query: ExportQuery, path: Path) -> None:
    with store.database.reading() as connection:
        dataset = find_dataset(connection, name)
        if query.rank:
            places = rank(connection, dataset, query.rank, query.query, query.language)

        def documents() -> Iterator[Document]:
            stored: Iterator[Document] = map(as_document, records.scan(connection, dataset))
            if query.rank:
                stored = ranked_documents(connection, dataset, query.rank, places)
            return _with_scores(store, query.filter, stored) if query.filter else stored

        write_documents(documents, query.format, path)


def _with_scores(store: Store, name: str, documents: Iterator[Document]) -> Iterator[Document]:
    version = find_versions(store, FILTERS, name).pick(None)
    details = read_artifact(store, version.id, only=()).details
    topics = [report["topic"] for report in topic_reports(details)]
    columns = [f"score:{topic}" for topic in topics]
    scorer = FILTERS.load(load_tables(store, FILTERS, version.id).tables)
    while step := list(islice(documents, _DOCUMENTS_A_STEP)):
        probabilities = scorer.probabilities([document.text for document in step], topics)
        for document, row in zip(step, probabilities.astype(float).round(4).tolist(), strict=True):
            document.metadata |= dict(zip(columns, row, strict=True))
            yield document
