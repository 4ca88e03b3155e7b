"""Transactions and locks that mean the same on SQLite and on PostgreSQL."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, select

from models_store.tables import collections

_POLL_SECONDS = 0.01
_SQLITE_SETUP = (
    "PRAGMA busy_timeout = 60000",
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    "PRAGMA cache_size = -32000",
    "PRAGMA journal_size_limit = 67108864",
)
# With these the server frees the locks of a machine that has vanished within 25 seconds.
_POSTGRESQL_SETUP = (
    "SET tcp_keepalives_idle = 10",
    "SET tcp_keepalives_interval = 5",
    "SET tcp_keepalives_count = 3",
)


class LockHeldError(Exception):
    """Someone else has the lock."""


@dataclass(frozen=True)
class Database:
    engine: Engine
    pinned: Connection | None = None

    @classmethod
    def connect(cls, url: URL) -> Self:
        on_sqlite = url.get_backend_name() == "sqlite"
        engine = create_engine(
            url,
            hide_parameters=True,
            max_overflow=-1,
            pool_pre_ping=not on_sqlite,
            connect_args={"isolation_level": None} if on_sqlite else {"connect_timeout": 5},
        )

        @event.listens_for(engine, "connect")
        def set_up(driver: Any, _record: Any) -> None:
            for statement in _SQLITE_SETUP if on_sqlite else _POSTGRESQL_SETUP:
                driver.execute(statement)
            driver.commit()

        @event.listens_for(engine, "before_cursor_execute")
        def note_cursor(connection: Connection, cursor: Any, *_statement: Any) -> None:
            if cursors := connection.get_execution_options().get("cursors"):
                cursors.callback(cursor.close)

        return cls(engine)

    @property
    def file(self) -> Path | None:
        """Where a SQLite database lies; None on PostgreSQL."""
        url = self.engine.url
        return Path(url.database or "") if url.get_backend_name() == "sqlite" else None

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one moment, however long it lasts."""
        snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        return self._transaction("BEGIN" if self.file else snapshot)

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction that writes. SQLite has one writer, so keep it short."""
        return self._transaction("BEGIN IMMEDIATE" if self.file else None)

    def ping(self) -> None:
        with self.reading() as connection:
            connection.execute(select(collections.c.id).limit(1))

    @contextmanager
    def locked(self, name: str, *, wait: bool = True) -> Iterator[Self]:
        """Hold a lock that dies with this process.

        Write through the database that this yields: on PostgreSQL it runs on the connection that
        holds the lock, so that whoever loses the lock cannot write either.
        """
        digest = hashlib.sha256(name.encode()).digest()[:8]
        if self.file:
            with _file_lock(Path(f"{self.file}-locks", digest.hex()), wait):
                yield self
        else:
            key = int.from_bytes(digest, signed=True)
            with self.engine.connect() as connection, _advisory_lock(connection, key, wait):
                yield replace(self, pinned=connection)

    @contextmanager
    def _transaction(self, opening: str | None) -> Iterator[Connection]:
        connecting = nullcontext(self.pinned) if self.pinned else self.engine.connect()
        with connecting as connection, connection.begin(), ExitStack() as cursors:
            # A query left half read would tie the connection's next user to this snapshot.
            connection.execution_options(cursors=cursors)
            if opening:
                connection.exec_driver_sql(opening)
            yield connection


@contextmanager
def _file_lock(path: Path, wait: bool) -> Iterator[None]:
    path.parent.mkdir(exist_ok=True)
    try:
        lock = FileLock(path, thread_local=False)
        held = lock.acquire(blocking=wait, poll_interval=_POLL_SECONDS)
    except Timeout:
        raise LockHeldError from None
    with held:
        yield


@contextmanager
def _advisory_lock(connection: Connection, key: int, wait: bool) -> Iterator[None]:
    # Waiting inside the server would hold a snapshot, and so block whoever builds an index.
    while True:
        with connection.begin():
            if connection.scalar(select(func.pg_try_advisory_lock(key))):
                break
        if not wait:
            raise LockHeldError
        time.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        if not connection.invalidated:
            with connection.begin():
                connection.execute(select(func.pg_advisory_unlock(key)))
