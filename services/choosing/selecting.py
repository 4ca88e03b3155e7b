"""`select`: a job that writes the smallest sufficient part of a dataset as a new one."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from models_store import records
from services.corpus import fingerprints
from services.datasets.reading import DATASET, as_document, find_dataset
from services.datasets.tally import Tally
from services.datasets.uploads import uploading
from services.documents import Document, is_blank
from services.errors import ConflictError, InvalidError, NotFoundError, listed
from services.jobs.ledger import Job, Run, record_job
from services.numerics.folds import FOLDS
from services.schema import Json
from services.selection.results import Selection
from services.selection.settings import SelectRequest
from services.selection.subset import Subset, choose_subset
from services.store import Store

Example = tuple[Document, str | bool]
"""A document with its class, or with its verdict."""

_POOR_F1 = 0.5


def record_selection(store: Store, name: str, request: SelectRequest) -> Job:
    with store.database.reading() as connection:
        tally = Tally(find_dataset(connection, name).summary)
        if records.find_collection(connection, DATASET, request.into):
            raise _taken(request.into)
    kind, known = ("topic", tally.topics) if request.topic else ("task", tally.tasks)
    if (subject := request.topic or request.task) not in known:
        raise NotFoundError(
            f"The dataset has no {kind} {subject!r}. It has {listed(known) or 'none'}."
        )
    arguments = {"name": name, "request": request.model_dump()}
    return record_job(store, "select", f"datasets/{request.into}", arguments)


def selection_task(store: Store, run: Run, *, name: str, request: Json) -> None:
    select(store, name, SelectRequest.model_validate(request), run)


def select(store: Store, name: str, request: SelectRequest, run: Run) -> None:
    examples = _read_examples(store, name, request)
    _check(Counter(label for _, label in examples), request)
    classes = np.unique([label for _, label in examples], return_inverse=True)[1]
    texts = [document.text for document, _ in examples]
    subset = choose_subset(texts, classes, request, run.progress)
    selection = Selection(
        dataset=request.into,
        strategy=request.strategy,
        documents=len(subset.rows),
        candidates=len(examples),
        f1=subset.curve[-1].f1,
        full_f1=subset.full_f1,
        curve=subset.curve,
        warnings=list(_warnings(subset, len(examples))),
    )
    chosen = [examples[row] for row in subset.rows]
    with uploading(store, request.into) as upload:
        if upload.revision.base.revision:
            raise _taken(request.into)
        upload.take(_keeping_verdicts(chosen, request.topic))
        upload.tally.picked = set(upload.tally.topics)
        with upload.revision.publishing(upload.tally.summary()) as connection:
            run.succeed(connection, selection.model_dump(mode="json"))


def _read_examples(store: Store, name: str, request: SelectRequest) -> list[Example]:
    """The labelled documents; of copies, the first."""
    examples: list[Example] = []
    with store.database.reading() as connection:
        dataset = find_dataset(connection, name)
        exhaustive = Tally(dataset.summary).exhaustive
        for document in map(as_document, records.scan(connection, dataset)):
            label = (
                document.verdict(request.topic, exhaustive)
                if request.topic
                else document.labels.get(request.task or "")
            )
            if label is not None and not is_blank(document.text):
                examples.append((document, label))
    keys = fingerprints([document.text for document, _ in examples])
    return [examples[row] for row in np.sort(np.unique(keys, return_index=True)[1])]


def _check(sizes: Counter[str | bool], request: SelectRequest) -> None:
    if sum(size >= FOLDS for size in sizes.values()) < 2:
        wanted = "both verdicts" if request.topic else "each of two classes"
        raise InvalidError(f"Selecting needs {FOLDS} distinct texts with {wanted}. Label more.")
    if request.size and request.size < len(sizes):
        raise InvalidError(f"size: give at least {len(sizes):,}, one for each class.")


def _keeping_verdicts(chosen: list[Example], topic: str | None) -> Iterator[Document]:
    """If no chosen `topics` list names the topic, the lists no longer speak for it."""
    is_listed = any(topic in (document.topics or ()) for document, _ in chosen)
    for document, label in chosen:
        if topic and not is_listed:
            document.judgements[topic] = bool(label)
        yield document


def _warnings(subset: Subset, candidates: int) -> Iterator[str]:
    if len(subset.rows) == candidates:
        yield "Every labelled text was chosen. For fewer, lower `keep` or `size`."
    if subset.full_f1 < _POOR_F1:
        yield "Even all the texts teach little, so the choice means little. Label more."


def _taken(name: str) -> ConflictError:
    return ConflictError(f"The dataset {name!r} exists. Delete it, or give another `into`.")
