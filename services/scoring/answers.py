"""From a request's bytes to its answer's bytes, the same in a worker and in the server."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import orjson

from services.config import Config
from services.limits import check_size, check_text, parse_request
from services.models.catalog import VersionRef, Versions
from services.models.kind import AnyKind, Scorer
from services.schema import ScoringRequest
from services.scoring.scorers import Scorers
from services.store import Store
from services.text.batches import batches


class Answer(NamedTuple):
    body: bytes
    inputs: int
    accepted: int


_worker_scorers = Scorers()


def read_request(config: Config, kind: AnyKind, body: bytes) -> ScoringRequest:
    request: ScoringRequest = kind.request.model_validate(parse_request(config, body))
    if len(body) > config.max_text_characters:
        check_text(config, max(request.texts(), key=len, default=""))
    return request


def respond(kind: AnyKind, name: str, version: VersionRef, results: Sequence[Any]) -> Answer:
    return Answer(_body(name, version, results), len(results), kind.count_accepted(results))


def _body(name: str, version: VersionRef, results: object) -> bytes:
    return orjson.dumps({"model": name, "version": version.number, "results": results})


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """A batch is thousands of dicts and no cycle, so passes over them only cost time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_garbage_collection()
def answer_in_worker(
    store: Store, kind: AnyKind, name: str, versions: Versions, body: bytes
) -> Answer:
    request = kind.complete(store, name, read_request(store.config, kind, body))
    version = versions.pick(request.version)
    scorer = _worker_scorers.get(version.id) or _worker_scorers.load(store, kind, version.id)
    return _answer_in_parts(store.config, kind, name, version, scorer, request)


def _answer_in_parts(
    config: Config,
    kind: AnyKind,
    name: str,
    version: VersionRef,
    scorer: Scorer[Any],
    request: ScoringRequest,
) -> Answer:
    """Results take several times the room of their JSON, so only a few exist at once."""
    texts = request.texts()
    pieces, size, accepted = [], 0, 0
    for batch in batches(texts):
        results = scorer.answer(request.part(batch))
        piece = orjson.dumps(results)[1:-1]
        size += len(piece)
        check_size(config, "max_answer_mb", size, "The answer")
        pieces.append(orjson.Fragment(piece))
        accepted += kind.count_accepted(results)
    return Answer(_body(name, version, pieces), len(texts), accepted)


def load_in_worker(store: Store, kind: AnyKind, version_id: str) -> None:
    _worker_scorers.load(store, kind, version_id)
