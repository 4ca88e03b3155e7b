"""Registering and deleting items. Writers take turns, so none loses another's outputs."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson
from pydantic import Field

from models_store import records
from models_store.records import Record
from models_store.revisions import Revision, revising
from services.batching import batched
from services.config import Config
from services.errors import InvalidError, NotFoundError, listed
from services.files.rows import TableReport
from services.fusion.settings import Item
from services.items.options import ItemOptions
from services.items.reading import ITEMS, Totals, as_item, as_record, missing_items, unknown_ids
from services.items.tables import ItemFile
from services.items.tidying import merged, tidied
from services.limits import check_limit, check_text, parse_request
from services.schema import Schema
from services.store import Store

_BYTES_A_STEP = 32_000_000
"""The more rows of a long table meet in a step, the less often their item is written again."""


class Items(Schema):
    items: list[Item] = Field(
        examples=[[{"id": "a", "label": "refund", "outputs": {"judge": "refund"}}]]
    )


class Registration(Totals):
    """What an upload did, and what the fusion now holds."""

    added: int
    updated: int
    replaced: int = Field(description="Outputs and labels that got another value.")
    warnings: list[str]


class FileRegistration(Registration):
    file: TableReport


class Deletion(Totals):
    deleted: int = Field(description="Items, or with `source`, outputs.")


class _Editor:
    """Changes to a fusion's items, with the totals kept in step."""

    def __init__(self, config: Config, revision: Revision) -> None:
        before = Totals(**revision.base.summary)
        self.revision = revision
        self._config = config
        self._labelled, self._sources = before.labelled, Counter(before.sources)
        self._updated: set[int] = set()
        self._replaced = 0
        self._without_id = Counter[str]()

    def register(self, parts: Iterable[Item]) -> Registration:
        """Merge tidy items by id and source."""
        for step in batched(map(self._identified, parts), _BYTES_A_STEP, _bytes_of):
            stored = self.revision.find(str(part["id"]) for part in step)
            items = {key: as_item(record) for key, record in stored.items()}
            for part in step:
                key = str(part["id"])
                items[key] = self._merge(items[key], part) if key in items else part
            for key, item in items.items():
                self.change(stored.get(key), item)
            check_limit(self._config, "max_sources", len(self._sources), "There are {} sources")
        warnings = []
        if count := self._without_id.total():
            warnings.append(f"{count:,} items have no id, so nothing can be merged into them.")
        return Registration(
            **dict(self.totals()),
            added=self.revision.size - self.revision.base.size,
            updated=len(self._updated),
            replaced=self._replaced,
            warnings=warnings,
        )

    def change(self, old: Record | None, item: Item) -> None:
        new = as_record(item)
        if old is None:
            self.revision.add(new)
        elif (new.annotations, new.text) == (old.annotations, old.text):
            return
        else:
            self.revision.replace(old, new)
            self._discount(old)
            if old.position < self.revision.base.next_position:
                self._updated.add(old.position)
        self._labelled += "label" in new.annotations
        self._sources.update(new.annotations["outputs"].keys())

    def remove(self, record: Record) -> None:
        self.revision.remove(record)
        self._discount(record)

    def totals(self) -> Totals:
        sources = dict(sorted((+self._sources).items()))
        return Totals(total=self.revision.size, labelled=self._labelled, sources=sources)

    def _discount(self, record: Record) -> None:
        self._labelled -= "label" in record.annotations
        self._sources.subtract(record.annotations["outputs"].keys())

    def _merge(self, earlier: Item, later: Item) -> Item:
        known, sent = earlier["outputs"] or {}, later["outputs"] or {}
        for source in known.keys() & sent.keys():
            self._replaced += known[source] != sent[source]
        self._replaced += "label" in later and earlier.get("label") not in (None, later["label"])
        return merged(earlier, later)

    def _identified(self, item: Item) -> Item:
        """Without an id, equal items are all kept, and sending them again adds nothing."""
        if text := item.get("text"):
            check_text(self._config, text)
        if "id" not in item:
            content = orjson.dumps(item, option=orjson.OPT_SORT_KEYS)
            digest = hashlib.sha256(content).hexdigest()[:16]
            self._without_id[digest] += 1
            item["id"] = f"{digest}-{self._without_id[digest]}"
        return item


def _bytes_of(item: Item) -> int:
    """Roughly, in memory."""
    entries = 0
    for output in (item["outputs"] or {}).values():
        entries += 3 + len(output) if type(output) is dict else 1
    return 400 + 50 * entries + len(item.get("text") or "")


@contextmanager
def _editing(store: Store, name: str) -> Iterator[_Editor]:
    """Publishes the changes if the block ends well."""
    with revising(store.database, ITEMS, name) as revision:
        editor = _Editor(store.config, revision)
        yield editor
        revision.publish(editor.totals().model_dump())


def register_items(store: Store, name: str, items: Iterable[Item]) -> Registration:
    with _editing(store, name) as editor:
        return editor.register(tidied(items))


def register_json(store: Store, name: str, body: bytes) -> Registration:
    return register_items(
        store, name, Items.model_validate(parse_request(store.config, body)).items
    )


def register_file(
    store: Store, name: str, path: Path, file_name: str, options: ItemOptions
) -> FileRegistration:
    file = ItemFile(store.config, path, options, file_name)
    with _editing(store, name) as editor:
        receipt = FileRegistration(**dict(editor.register(file.parts())), file=file.report)
    receipt.warnings += receipt.file.warnings
    return receipt


def delete_items(store: Store, name: str, ids: list[str], sources: list[str]) -> Deletion:
    """Delete whole items or, given `sources`, their outputs: on these items, or else on all."""
    if not (ids or sources):
        raise InvalidError("Name an `id` or a `source` to delete. Deleting the fusion drops all.")
    with _editing(store, name) as editor, store.database.reading() as connection:
        base, before = editor.revision.base, editor.totals()
        if not base.revision:
            raise missing_items(name)
        if unknown := set(sources) - before.sources.keys():
            raise NotFoundError(
                f"The fusion has no source {listed(sorted(unknown))}. It has "
                f"{listed(before.sources)}."
            )
        found = records.find_records(connection, base, ids)
        if unknown := set(ids) - found.keys():
            raise unknown_ids(sorted(unknown))
        deleted = 0
        for record in found.values() if ids else records.scan(connection, base):
            if sources:
                outputs = record.annotations["outputs"]
                kept = {source: outputs[source] for source in outputs if source not in sources}
                editor.change(record, as_item(record) | {"outputs": kept})
                deleted += len(outputs) - len(kept)
            else:
                editor.remove(record)
                deleted += 1
        return Deletion(**dict(editor.totals()), deleted=deleted)
