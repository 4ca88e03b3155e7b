"""Looking at datasets."""

from typing import Self

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from models_store import records
from models_store.records import Collection, Record
from services.corpus import Corpus
from services.datasets.tally import Tally
from services.documents import Document
from services.errors import NotFoundError
from services.paging import Page
from services.schema import Id, Label
from services.store import Store

DATASET = "dataset"


class Dataset(BaseModel):
    name: str
    documents: int
    unjudged: int = Field(description="Documents without any label.")
    topics: dict[str, int] = Field(description="The number of relevant documents, by topic.")
    open_topics: list[str] = Field(description="Topics for which only single verdicts count.")
    tasks: dict[str, dict[str, int]] = Field(description="Documents by task and class.")

    @classmethod
    def of(cls, collection: Collection) -> Self:
        tally = Tally(collection.summary)
        return cls(
            name=collection.name,
            documents=collection.size,
            unjudged=tally.unlabelled,
            topics=tally.topics,
            open_topics=sorted(tally.topics.keys() - tally.exhaustive),
            tasks=tally.tasks,
        )


class DocumentQuery(Page):
    id: list[Id] = Field(default=[], description="Only these documents.")
    topic: Label | None = Field(
        default=None, description="Only those relevant to it; with `judged`, what that is about."
    )
    judged: bool | None = Field(default=None, description="Only those with, or without, a label.")

    def admits(self, document: Document, exhaustive: set[str]) -> bool:
        if self.topic is None:
            labelled = document.topics is not None or bool(document.judgements or document.labels)
            return self.judged in (None, labelled)
        verdict = document.verdict(self.topic, exhaustive)
        return verdict is True if self.judged is None else self.judged == (verdict is not None)


def find_dataset(connection: Connection, name: str) -> Collection:
    if collection := records.find_collection(connection, DATASET, name):
        return collection
    raise missing_dataset(name)


def missing_dataset(name: str) -> NotFoundError:
    return NotFoundError(f"There is no dataset {name!r}. Upload documents to create it.")


def describe_dataset(store: Store, name: str) -> Dataset:
    with store.database.reading() as connection:
        return Dataset.of(find_dataset(connection, name))


def list_datasets(store: Store, page: Page) -> tuple[list[Dataset], str | None]:
    with store.database.reading() as connection:
        found = records.list_collections(connection, DATASET, page.cursor, page.limit + 1)
    return page.cut(map(Dataset.of, found), lambda dataset: dataset.name)


def list_documents(
    store: Store, name: str, query: DocumentQuery
) -> tuple[list[Document], str | None]:
    with store.database.reading() as connection:
        dataset = find_dataset(connection, name)
        exhaustive = Tally(dataset.summary).exhaustive
        mentioning = query.topic if query.topic and query.judged is None else ""
        candidates = records.browse(connection, dataset, query.id, query.number(-1), mentioning)
        admitted = (row for row in candidates if query.admits(as_document(row), exhaustive))
        page, cursor = query.cut(admitted, lambda record: record.position)
    return list(map(as_document, page)), cursor


def read_corpus(store: Store, name: str) -> Corpus:
    with store.database.reading() as connection:
        dataset = find_dataset(connection, name)
        documents = map(as_document, records.scan(connection, dataset))
        return Corpus.of(documents, Tally(dataset.summary).picked)


def as_document(record: Record) -> Document:
    annotations = record.annotations
    return Document.model_construct(
        id=record.id,
        text=record.text,
        topics=annotations.get("topics"),
        judgements=annotations.get("judgements", {}),
        labels=annotations.get("labels", {}),
        metadata=record.metadata,
    )
