"""Looking at registered items."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from models_store import records
from models_store.records import Collection, Record
from services.artifact import Progress
from services.errors import NotFoundError, listed
from services.fusion.settings import Item
from services.paging import Page
from services.schema import Id, Json, Label
from services.store import Store

ITEMS = "items"


class Totals(BaseModel):
    """What a fusion has registered."""

    total: int = Field(default=0, description="Items.")
    labelled: int = 0
    sources: dict[str, int] = Field(default={}, description="The number of outputs, by source.")


class ItemQuery(Page):
    id: list[Id] = Field(default=[], description="Only these items.")
    source: Label | None = Field(default=None, description="Only those that it has answered.")
    labelled: bool | None = Field(default=None, description="Only those with, or without, a label.")

    def admits(self, record: Record) -> bool:
        answered = self.source is None or self.source in record.annotations["outputs"]
        return answered and self.labelled in (None, "label" in record.annotations)


class Registered(dict[str, Any]):
    """Outputs from the store, which may include sources that came after a version was trained."""


def find_items(connection: Connection, name: str) -> Collection:
    if collection := records.find_collection(connection, ITEMS, name):
        return collection
    raise missing_items(name)


def missing_items(name: str) -> NotFoundError:
    return NotFoundError(f"The fusion {name!r} has no items. Register its sources' outputs first.")


def unknown_ids(ids: Iterable[str]) -> NotFoundError:
    return NotFoundError(f"No registered item has the id {listed(ids)}.")


def count_items(store: Store, name: str) -> Totals:
    with store.database.reading() as connection:
        return Totals(**find_items(connection, name).summary)


def list_items(store: Store, name: str, query: ItemQuery) -> tuple[list[Item], str | None]:
    with store.database.reading() as connection:
        collection = find_items(connection, name)
        mentioning = query.source or ""
        candidates = records.browse(connection, collection, query.id, query.number(-1), mentioning)
        page, cursor = query.cut(filter(query.admits, candidates), lambda record: record.position)
    return list(map(as_item, page)), cursor


def stream_items(store: Store, name: str, progress: Progress) -> Iterator[Item]:
    with store.database.reading() as connection:
        collection = find_items(connection, name)
        for count, record in enumerate(records.scan(connection, collection)):
            if count % 1000 == 0:
                progress(count / collection.size)
            yield as_item(record)


def is_reference(item: Item) -> bool:
    return item.get("outputs") is None and item.get("id") is not None


def look_up(store: Store, name: str, items: list[Item]) -> list[Item]:
    """Complete the items that have an id and no outputs. One with a text need not be known."""
    wanted = {str(item["id"]): item for item in items if is_reference(item)}
    with store.database.reading() as connection:
        collection = records.find_collection(connection, ITEMS, name)
        found = records.find_records(connection, collection, wanted) if collection else {}
    if unknown := [key for key, item in wanted.items() if key not in found and "text" not in item]:
        raise unknown_ids(unknown)

    def completed(item: Item) -> Item:
        stored = as_item(found[str(item["id"])])
        stored["outputs"] = Registered(stored["outputs"] or {})
        if label := item.get("label"):
            stored["label"] = label
        if text := item.get("text"):
            stored["text"] = text
        return stored

    return [
        completed(item) if is_reference(item) and item["id"] in found else item for item in items
    ]


def as_item(record: Record) -> Item:
    item: Item = {"id": record.id, "outputs": record.annotations["outputs"]}
    if "label" in record.annotations:
        item["label"] = record.annotations["label"]
    if record.text:
        item["text"] = record.text
    return item


def as_record(item: Item) -> Record:
    annotations: Json = {"outputs": item["outputs"]}
    if "label" in item:
        annotations["label"] = item["label"]
    return Record(str(item["id"]), annotations, {}, item.get("text") or "")
