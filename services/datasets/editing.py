"""Judging, correcting and deleting what a dataset already holds."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from models_store import records
from models_store.records import Record
from models_store.revisions import Revision, delete_collection, revising
from services.datasets.labels import TOPICS, Slot, correct
from services.datasets.reading import DATASET, Dataset, describe_dataset, missing_dataset
from services.datasets.tally import Tally
from services.errors import NotFoundError, listed
from services.jobs.ledger import cancel_jobs_of
from services.schema import Id, Json, Label, Schema
from services.store import Store


class Judgement(Schema):
    id: Id
    topic: Label
    relevant: bool | None = Field(description="Null withdraws the verdict.")

    def slots(self) -> dict[Slot, Any]:
        return {("judgements", self.topic): self.relevant}


class Correction(Schema):
    """Only what is sent changes, and null removes a label."""

    id: Id
    topics: list[Label] | None = None
    judgements: dict[Label, bool | None] = {}
    labels: dict[Label, Label | None] = {}

    def slots(self) -> dict[Slot, Any]:
        slots: dict[Slot, Any] = {TOPICS: self.topics} if "topics" in self.model_fields_set else {}
        slots |= {("judgements", topic): value for topic, value in self.judgements.items()}
        return slots | {("labels", task): value for task, value in self.labels.items()}


class TopicChange(Schema):
    topic: Label
    rename_to: Label | None = Field(default=None, description="An existing name merges the two.")
    open: bool = Field(
        default=False,
        description="Turn its mentions in `topics` lists into single verdicts, so that the other "
        "documents no longer count as irrelevant to it.",
    )

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.rename_to or self.open):
            raise ValueError("give `rename_to`, or set `open` to true")
        return self


class Edited(BaseModel):
    updated: int
    total: int


class Deleted(BaseModel):
    deleted: int
    total: int


class Editor:
    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self.tally = Tally(revision.base.summary)
        self.updated: set[str] = set()

    def find(self, ids: Iterable[str]) -> dict[str, Record]:
        wanted = dict.fromkeys(ids)
        found = self.revision.find(wanted)
        if unknown := [record_id for record_id in wanted if record_id not in found]:
            raise NotFoundError(f"No document has the id {listed(unknown)}, so nothing changed.")
        return found

    def correct(self, record: Record, slots: dict[Slot, Any]) -> Record:
        corrected = record._replace(annotations=correct(record.annotations, slots))
        if corrected != record:
            self.revision.replace(record, corrected)
            self.tally.recount(record.annotations, corrected.annotations)
            self.updated.add(record.id)
        return corrected


@contextmanager
def editing(store: Store, name: str) -> Iterator[Editor]:
    """Publishes the edits if the block ends well."""
    describe_dataset(store, name)
    with revising(store.database, DATASET, name) as revision:
        if not revision.base.revision:
            raise missing_dataset(name)
        editor = Editor(revision)
        yield editor
        editor.tally.check(store.config)
        revision.publish(editor.tally.summary())


def correct_documents(store: Store, name: str, edits: Sequence[Judgement | Correction]) -> Edited:
    with editing(store, name) as editor:
        found = editor.find(edit.id for edit in edits)
        for edit in edits:
            found[edit.id] = editor.correct(found[edit.id], edit.slots())
    return Edited(updated=len(editor.updated), total=editor.revision.size)


def change_topic(store: Store, name: str, change: TopicChange) -> Dataset:
    with editing(store, name) as editor:
        tally, old, new = editor.tally, change.topic, change.rename_to or change.topic
        if old not in tally.topics:
            raise NotFoundError(f"The dataset has no topic {old!r}. It has {listed(tally.topics)}.")
        if old in tally.picked:
            tally.picked.add(new)
        with store.database.reading() as connection:
            for record in records.scan(connection, editor.revision.base):
                editor.correct(record, _moved(record.annotations, old, new, change.open))
    return describe_dataset(store, name)


def delete_documents(store: Store, name: str, ids: list[str]) -> Deleted:
    with editing(store, name) as editor:
        found = editor.find(ids)
        for record in found.values():
            editor.revision.remove(record)
            editor.tally.count(record.annotations, -1)
    return Deleted(deleted=len(found), total=editor.revision.size)


def delete_dataset(store: Store, name: str) -> None:
    with store.database.writing() as connection:
        cancelled = cancel_jobs_of(connection, f"datasets/{name}")
    if not (delete_collection(store.database, DATASET, name) or cancelled):
        raise missing_dataset(name)


def _moved(annotations: Json, old: str, new: str, make_open: bool) -> dict[Slot, Any]:
    """The corrections by which `new` takes over `old`; what is relevant to either stays so."""
    topics, judgements = annotations.get("topics", []), annotations.get("judgements", {})
    names = {old, new}
    relevant = any(judgements.get(topic, topic in topics) for topic in names)
    is_listed = not names.isdisjoint(topics)
    slots: dict[Slot, Any] = {}
    if is_listed:
        renamed = [new if topic == old else topic for topic in topics]
        slots[TOPICS] = [topic for topic in renamed if not (make_open and topic == new)]
    if not names.isdisjoint(judgements) or (is_listed and make_open):
        slots["judgements", old] = None
        slots["judgements", new] = relevant
    return slots
