import random

import numpy as np
import pytest

from services.artifact import Tables
from services.config import Config
from services.demo.tickets import demo_corpus
from services.models.catalog import find_versions
from services.models.kind import kind_named
from services.models.training import train_model
from services.scoring.cache import save_tables
from services.scoring.scorers import Scorers
from services.scoring.table_file import DamagedFileError, map_table_file, write_table_file
from services.store import open_store

FILTERS = kind_named("filter")
TABLES = Tables(
    {"topics": ["정치"]},
    {
        "odd": np.arange(3, dtype=np.uint8),
        "empty": np.empty((0, 4), dtype=np.float32),
        "strided": np.arange(12.0).reshape(3, 4).T,
    },
)


def test_tables_map_back_equal_and_aligned(tmp_path):
    write_table_file(TABLES, tmp_path / "tables")
    header, arrays = map_table_file(tmp_path / "tables").tables
    assert header == TABLES.header
    for name, array in TABLES.arrays.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)
        assert arrays[name].ctypes.data % 64 == 0


def test_any_changed_or_missing_byte_is_noticed(tmp_path):
    path, chance = tmp_path / "tables", random.Random(0)
    write_table_file(TABLES, path)
    whole = path.read_bytes()
    for at in range(len(whole)):
        changed = bytes([whole[at] ^ chance.randrange(1, 256)])
        for damaged in (whole[:at], whole[:at] + changed + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(DamagedFileError):
                map_table_file(path)


def test_the_folder_of_tables_stays_within_its_bound(tmp_path):
    store = open_store(Config(data_dir=tmp_path, cache_mb=1))
    for number in range(9):
        save_tables(store, FILTERS, str(number), Tables({}, {"data": np.zeros(300_000, np.uint8)}))
    kept = [path.name[0] for path in store.folder("cache").glob("*.tables")]
    assert len(kept) == 3
    assert "8" in kept


def test_a_process_forgets_the_model_that_it_used_least_recently(tmp_path):
    store, scorers = open_store(Config(data_dir=tmp_path, cache_models=2)), Scorers()
    for _ in range(3):
        train_model(store, FILTERS, "shop", {}, data=demo_corpus())
    first, second, third = find_versions(store, FILTERS, "shop").ids.values()
    scorers.load(store, FILTERS, first)
    scorers.load(store, FILTERS, second)
    scorers.get(first)
    scorers.load(store, FILTERS, third)
    assert [bool(scorers.get(each)) for each in (first, second, third)] == [True, False, True]
