"""The models that a process holds ready to score."""

import threading
from collections import OrderedDict
from typing import Any

from services.config import MEGABYTE, Config
from services.models.kind import AnyKind, Scorer
from services.scoring.cache import load_tables
from services.scoring.table_file import MappedTables
from services.store import Store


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
