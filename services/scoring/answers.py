"""From a request's bytes to its answer's bytes, the same in a worker and in the server."""

import gc
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import orjson

from services.config import MEGABYTE, Config
from services.limits import check_text, parse_request
from services.models.catalog import VersionRef, Versions
from services.models.kind import AnyKind, Scorer
from services.schema import ScoringRequest
from services.scoring.cache import load_tables
from services.scoring.table_file import MappedTables
from services.store import Store


class Answer(NamedTuple):
    body: bytes
    inputs: int
    accepted: int | None


class Scorers:
    """The versions that one process has mapped, of which the least recently used go first."""

    def __init__(self) -> None:
        self._loaded: OrderedDict[str, tuple[Scorer[Any], MappedTables]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, version_id: str) -> Scorer[Any] | None:
        with self._lock:
            if version_id not in self._loaded:
                return None
            self._loaded.move_to_end(version_id)
            scorer, mapped = self._loaded[version_id]
        return scorer if mapped.is_intact() else None

    def load(self, store: Store, kind: AnyKind, version_id: str) -> Scorer[Any]:
        mapped = load_tables(store, kind, version_id)
        scorer = kind.load(mapped.tables)
        with self._lock:
            self._loaded.pop(version_id, None)
            while self._loaded and not self._has_room(store.config, mapped):
                self._loaded.popitem(last=False)
            self._loaded[version_id] = scorer, mapped
        return scorer

    def _has_room(self, config: Config, new: MappedTables) -> bool:
        size = new.status.st_size + sum(old.status.st_size for _, old in self._loaded.values())
        return len(self._loaded) < config.cache_models and size <= config.cache_mb * MEGABYTE


_worker_scorers = Scorers()


def read_request(config: Config, kind: AnyKind, body: bytes) -> ScoringRequest:
    request: ScoringRequest = kind.request.model_validate(parse_request(config, body))
    if len(body) > config.max_text_characters:
        check_text(config, max(request.texts(), key=len, default=""))
    return request


def respond(kind: AnyKind, name: str, version: VersionRef, results: Sequence[Any]) -> Answer:
    body = orjson.dumps({"model": name, "version": version.number, "results": results})
    return Answer(body, len(results), kind.count_accepted(results))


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
    return respond(kind, name, version, scorer.answer(request))


def load_in_worker(store: Store, kind: AnyKind, version_id: str) -> None:
    _worker_scorers.load(store, kind, version_id)
