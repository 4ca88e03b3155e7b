import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from models_store import schema
from models_store.tables import REVISION, metadata
from services.config import Config
from services.errors import ConflictError
from services.store import open_store


def test_the_migrations_make_exactly_the_declared_tables(store):
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, metadata) == []


def test_stores_opened_together_migrate_once(store_settings):
    with ThreadPoolExecutor(4) as threads:
        stores = list(threads.map(open_store, [Config(**store_settings)] * 4))
    assert {schema.current_revision(store.database) for store in stores} == {REVISION}


def test_a_store_from_a_newer_release_is_refused(store):
    with store.database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="newer termsift"):
        open_store(store.config)


def test_a_sqlite_store_is_copied_before_a_migration(tmp_path, monkeypatch):
    config = Config(data_dir=tmp_path)
    with open_store(config).database.writing() as connection:
        connection.execute(text("INSERT INTO api_keys VALUES ('d', 'kept', 'admin', 0, NULL)"))
    monkeypatch.setattr(schema, "REVISION", "9000")
    open_store(config)
    with closing(sqlite3.connect(tmp_path / "termsift.db.before-9000")) as copy:
        assert copy.execute("SELECT name FROM api_keys").fetchall() == [("kept",)]


def test_the_data_directory_is_private(tmp_path):
    store = open_store(Config(data_dir=tmp_path / "data"))
    for path in (store.config.data_dir, store.database.file, store.folder("cache")):
        assert path.stat().st_mode & 0o077 == 0
