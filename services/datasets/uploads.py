"""Adding documents to a dataset, or updating them by id."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from pydantic import BaseModel, Field

from models_store.records import Record
from models_store.revisions import Revision, revising
from services.batching import batched
from services.config import Config
from services.datasets.labels import annotations_of, merge, presume
from services.datasets.reading import DATASET
from services.datasets.tally import Tally
from services.documents import Document, is_blank
from services.errors import ConflictError, InvalidError, listed
from services.files.table import folded
from services.limits import check_nesting, check_text, parse_request
from services.schema import Json, Schema
from services.store import Store

_BYTES_A_STEP = 4_000_000
_BYTES_A_RECORD = 2000


class RepeatedIdError(InvalidError):
    """Raised before the next document is read."""


class Documents(Schema):
    documents: list[Document] = Field(
        examples=[[{"id": "a1", "text": "My parcel is late", "topics": ["shipping"]}]]
    )


class Receipt(BaseModel):
    """What an upload did."""

    added: int
    updated: int
    unchanged: int
    total: int
    changed_labels: int = Field(description="Documents on which a label got another value.")
    unjudged: int = Field(description="Documents of this upload that came without any label.")
    new_topics: list[str]
    warnings: list[str]


class Upload:
    """Documents on their way into a dataset. Nothing shows until the revision is published."""

    def __init__(self, config: Config, revision: Revision, replace: bool) -> None:
        self.revision = revision
        self.tally = Tally(revision.base.summary)
        self._config = config
        self._replace = replace
        self._ids: set[str] = set()
        self._copies = Counter[str]()
        self._counts = Counter[str]()

    def take(
        self,
        documents: Iterable[Document],
        derived_prefix: str = "",
        blank: Callable[[], Json] = dict,
    ) -> None:
        """`blank` gives the labels that a blank stands for, which replace none that is stored."""
        records = (self._record(document, derived_prefix) for document in documents)
        for step in batched(records, _BYTES_A_STEP, lambda sent: _BYTES_A_RECORD + len(sent.text)):
            found = self.revision.find(sent.id for sent in step) if self.revision.base.size else {}
            presumed = blank()
            for sent in step:
                stored = found.get(sent.id)
                if presumed:
                    known = stored.annotations if stored else {}
                    sent = sent._replace(annotations=presume(sent.annotations, known, presumed))
                if not sent.annotations:
                    self._counts["unjudged"] += 1
                if stored:
                    self._update(stored, sent)
                else:
                    self.revision.add(sent)
                    self.tally.count(sent.annotations)
            self.tally.check(self._config)

    def receipt(self) -> Receipt:
        counts, before = self._counts, Tally(self.revision.base.summary)
        added = self.revision.size - self.revision.base.size
        return Receipt(
            added=added,
            updated=counts["updated"],
            unchanged=len(self._ids) - added - counts["updated"],
            total=self.revision.size,
            changed_labels=counts["changed"],
            unjudged=counts["unjudged"],
            new_topics=sorted(self.tally.topics.keys() - before.topics.keys()),
            warnings=list(self._warnings(before)),
        )

    def _record(self, document: Document, derived_prefix: str) -> Record:
        check_text(self._config, document.text)
        if document.metadata:
            check_nesting(self._config, document.metadata)
        record_id = document.id or derived_prefix + self._derive_id(document.text)
        if record_id in self._ids:
            raise RepeatedIdError(
                f"The id {listed([record_id])} occurs twice in this upload. Give each document "
                "its own, or none."
            )
        self._ids.add(record_id)
        return Record(record_id, annotations_of(document), document.metadata, document.text)

    def _derive_id(self, text: str) -> str:
        digest = hashlib.sha256(b" ".join(text.encode().split())).hexdigest()[:16]
        self._copies[digest] += 1
        return digest if self._copies[digest] == 1 else f"{digest}-{self._copies[digest]}"

    def _update(self, stored: Record, sent: Record) -> None:
        if sent[:-1] == stored[:-1]:  # All but the position.
            return
        merged = merge(stored.annotations, sent.annotations, self.tally.listed)
        filled = {key: value for key, value in sent.metadata.items() if not is_blank(value)}
        updated = stored._replace(
            annotations=merged.annotations,
            metadata=stored.metadata | filled,
            text=self._text(stored, sent),
        )
        self._counts["changed"] += merged.changed
        self._counts["outdated"] += merged.outdated
        if updated != stored:
            self.revision.replace(stored, updated)
            self.tally.recount(stored.annotations, updated.annotations)
            self._counts["updated"] += 1

    def _text(self, stored: Record, sent: Record) -> str:
        if sent.text == stored.text or is_blank(sent.text):
            return stored.text
        if self._replace or is_blank(stored.text):
            return sent.text
        if sent.text.split() == stored.text.split():
            return stored.text
        raise ConflictError(
            f"The id {listed([sent.id])} already has another text. Set replace=true to overwrite "
            "it, or use other ids (for a file, id_prefix) to keep both."
        )

    def _warnings(self, before: Tally) -> Iterator[str]:
        if outdated := self._counts["outdated"]:
            yield (
                f"{outdated:,} documents came with labels that have since been corrected. The "
                "corrections stay; change them with PATCH or a judgement."
            )
        now_exhaustive = self.tally.exhaustive - before.exhaustive
        if now_exhaustive and before.with_topics:
            yield (
                f"Earlier documents with a `topics` list now count as irrelevant to "
                f"{listed(sorted(now_exhaustive))}. If nobody judged them for that, make the "
                "topic open."
            )
        spellings = defaultdict(list)
        for topic in self.tally.topics:
            spellings[folded(topic).rstrip(".")].append(topic)
        for alike in spellings.values():
            if len(alike) > 1:
                yield f"The topics {listed(alike)} differ only in letter case or the like."


@contextmanager
def uploading(store: Store, name: str, *, replace: bool = False) -> Iterator[Upload]:
    with revising(store.database, DATASET, name) as revision:
        yield Upload(store.config, revision, replace)


def add_documents(
    store: Store, name: str, documents: Iterable[Document], *, replace: bool = False
) -> Receipt:
    with uploading(store, name, replace=replace) as upload:
        upload.take(documents)
        upload.revision.publish(upload.tally.summary())
        return upload.receipt()


def add_json(store: Store, name: str, body: bytes, replace: bool) -> Receipt:
    """From a request's bytes, so that checking many documents need not hold up the server."""
    documents = Documents.model_validate(parse_request(store.config, body)).documents
    return add_documents(store, name, documents, replace=replace)
