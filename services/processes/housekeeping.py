"""Removing what deletions and dead processes have left behind."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from models_store import revisions, versions
from services.datasets.imports import sweep_uploads
from services.scoring.cache import stale_files
from services.store import Store

# Files are told from those still in use only by their age.
_CACHE_GRACE_SECONDS = 600
_SCRATCH_GRACE_SECONDS = 24 * 3600


def sweep(store: Store) -> None:
    revisions.sweep(store.database)
    versions.sweep(store.database)
    sweep_uploads(store)
    _remove_older(stale_files(store), _CACHE_GRACE_SECONDS)
    _remove_older(store.folder("scratch").iterdir(), _SCRATCH_GRACE_SECONDS)


def _remove_older(paths: Iterable[Path], seconds: float) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - seconds:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
