"""Bringing a store up to this release's schema."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import inspect, text

from models_store.database import Database
from models_store.tables import REVISION


class NewerStoreError(Exception):
    """A later release has migrated the store."""


def upgrade(database: Database) -> None:
    """Apply the missing migrations. Any number of processes may call this at once."""
    with database.locked("schema") as locked:
        current = current_revision(locked)
        if current == REVISION:
            return
        if current is not None and current > REVISION:
            raise NewerStoreError(current)
        if database.file:
            _prepare_file(database.file, current)
        _migrate(locked)


def current_revision(database: Database) -> str | None:
    with database.reading() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
        return revision


def _prepare_file(file: Path, current: str | None) -> None:
    with closing(sqlite3.connect(file, timeout=60)) as source:
        source.execute("PRAGMA journal_mode = WAL")
        if current is not None:
            copy = Path(f"{file}.before-{REVISION}")
            copy.touch(mode=0o600)
            with closing(sqlite3.connect(copy)) as target:
                source.backup(target)


def _migrate(database: Database) -> None:
    # Alembic is slow to import, and most starts have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    with database.writing() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "migrations:")
        command.upgrade(config, "head")
