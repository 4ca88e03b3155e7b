import os

from services.bulk import stored
from services.config import Config
from services.models.kind import kind_named
from services.processes.housekeeping import sweep
from services.store import open_store
from tests.support.server import eventually


def test_the_tables_of_a_long_run_outlive_the_sweep(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_TOUCH_SECONDS", 0.01)
    store = open_store(Config(data_dir=tmp_path / "data"))
    kind_named("filter").install_demo(store)
    with stored.stored_models(store, {"filter": "demo"}) as models:
        tables = models["filter"].tables
        os.utime(tables.parent, (0, 0))
        eventually(lambda: tables.parent.stat().st_mtime, seconds=10)
        sweep(store)
        assert tables.exists()
    assert not tables.exists()
