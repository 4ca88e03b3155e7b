"""Opening the store: the database, and the data directory beside it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from models_store.database import Database
from models_store.schema import NewerStoreError, upgrade
from services.config import Config
from services.errors import ConflictError, InvalidError

_PRIVATE_FOLDER, _PRIVATE_FILE = 0o700, 0o600


@dataclass(frozen=True)
class Store:
    """Sent to a child process, a store connects there once."""

    config: Config
    database: Database

    def __reduce__(self) -> tuple[Any, ...]:
        return _connect, (self.config,)

    def folder(self, name: str) -> Path:
        """A disposable folder of the data directory, made again if it was deleted."""
        folder = self.config.data_dir / name
        folder.mkdir(mode=_PRIVATE_FOLDER, parents=True, exist_ok=True)
        return folder

    @contextmanager
    def scratch_file(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder("scratch")) as folder:
            yield Path(folder, "file")


def open_store(config: Config) -> Store:
    """Connect, creating or migrating the store as needed."""
    config = config.model_copy(update={"data_dir": config.data_dir.expanduser().absolute()})
    config.data_dir.mkdir(mode=_PRIVATE_FOLDER, parents=True, exist_ok=True)
    if _is_ours(config.data_dir):
        config.data_dir.chmod(_PRIVATE_FOLDER)
    return Store(config, open_database(_database_url(config)))


def open_database(url: URL) -> Database:
    database = Database.connect(url)
    if database.file and not database.file.exists():
        database.file.touch(mode=_PRIVATE_FILE)
    try:
        upgrade(database)
    except NewerStoreError as newer:
        raise ConflictError(
            f"The store is at revision {newer}, which a newer termsift wrote. Upgrade termsift."
        ) from None
    return database


def sqlite_url(file: Path) -> URL:
    return URL.create("sqlite", database=str(file))


@cache
def _connect(config: Config) -> Store:
    return Store(config, Database.connect(_database_url(config)))


def _is_ours(folder: Path) -> bool:
    """A folder that holds other things, such as /tmp, is not ours to close."""
    return folder.stat().st_uid == os.getuid() and not any(folder.iterdir())


def _database_url(config: Config) -> URL:
    if config.database_url is None:
        return sqlite_url(config.data_dir / "termsift.db")
    remedy = (
        "The database URL must look like postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
    )
    try:
        url = make_url(config.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise InvalidError(remedy) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return sqlite_url(Path(url.database or "").absolute())
    raise InvalidError(remedy)
