"""The disposable folder of table files. What is missing or damaged is rebuilt from SQL."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from models_store import versions
from services.artifact import Tables
from services.config import MEGABYTE
from services.models.kind import AnyKind
from services.models.storage import read_artifact
from services.numerics.kernels import source_digest
from services.scoring.table_file import (
    DamagedFileError,
    MappedTables,
    map_table_file,
    write_table_file,
)
from services.store import Store


def load_tables(store: Store, kind: AnyKind, version_id: str) -> MappedTables:
    path = _path(store, kind, version_id)
    with suppress(FileNotFoundError, DamagedFileError):
        return map_table_file(path)
    with FileLock(path.with_suffix(".lock")):
        with suppress(FileNotFoundError, DamagedFileError):
            return map_table_file(path)  # Another process has built it meanwhile.
        save_tables(store, kind, version_id, kind.compile(read_artifact(store, version_id)))
        return map_table_file(path)


def save_tables(store: Store, kind: AnyKind, version_id: str, tables: Tables) -> None:
    path = _path(store, kind, version_id)
    needed = sum(array.nbytes for array in tables.arrays.values())
    _make_room(path.parent, store.config.cache_mb * MEGABYTE - needed)
    write_table_file(tables, path)


def stale_files(store: Store) -> list[Path]:
    """The files of versions that are not published, which includes some about to be."""
    with store.database.reading() as connection:
        published = versions.published_ids(connection)
    files = store.folder("cache").iterdir()
    return [path for path in files if path.name.partition("-")[0] not in published]


def _path(store: Store, kind: AnyKind, version_id: str) -> Path:
    # Tables have no format version: other code simply builds its own.
    return store.folder("cache") / f"{version_id}-{source_digest(type(kind).__module__)}.tables"


def _make_room(folder: Path, allowed: int) -> None:
    """Keep the files that were read last."""
    with suppress(FileNotFoundError):  # Another process is at it too.
        files = [(path.stat(), path) for path in folder.glob("*.tables")]
        for status, path in sorted(files, key=lambda file: -file[0].st_atime):
            allowed -= status.st_size
            if allowed < 0:
                path.unlink()
