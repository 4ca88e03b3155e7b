"""Taking a run's models out of the store."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from services.bulk.plan import Model
from services.errors import InvalidError
from services.models.catalog import find_versions
from services.models.kind import kind_named
from services.scoring.cache import load_tables
from services.store import Store

_TOUCH_SECONDS = 600.0


@contextmanager
def stored_models(store: Store, names: dict[str, str]) -> Iterator[dict[str, Model]]:
    """The models that are named, by kind, as `NAME` or `NAME@VERSION`.

    A run has its own copy of the tables, since a server may evict or replace those in the cache.
    """
    with ExitStack() as stack:
        models = {}
        for kind_name, reference in names.items():
            name, at, number = reference.partition("@")
            if at and not (number.isdecimal() and int(number)):
                raise InvalidError(f"Give the {kind_name} as NAME or NAME@VERSION, like news@2.")
            kind = kind_named(kind_name)
            version = find_versions(store, kind, name).pick(int(number) if at else None)
            tables = stack.enter_context(store.scratch_file())
            shutil.copyfile(load_tables(store, kind, version.id).path, tables)
            stack.enter_context(_kept_fresh(tables.parent))
            models[kind_name] = Model(name, version.number, version.id, tables)
        yield models


@contextmanager
def _kept_fresh(folder: Path) -> Iterator[None]:
    """A server sweeps away old scratch folders, and a run may last for days."""
    ended = threading.Event()

    def touch() -> None:
        while not ended.wait(_TOUCH_SECONDS):
            with suppress(OSError):
                os.utime(folder)

    threading.Thread(target=touch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
