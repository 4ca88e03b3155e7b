import numpy as np
import pytest

from services.errors import InvalidError
from services.language_model.engine.hash_table import entry_of, find, note_of, table_of, value_of


@pytest.mark.parametrize("count", [0, 1, 2, 7, 50_000])
def test_every_key_is_found_and_no_other(count):
    keys, others = np.random.default_rng(count).integers(2**64, size=(2, count), dtype=np.uint64)
    table = table_of(keys, np.arange(1, count + 1))
    entries = find(table, keys)
    assert list(map(value_of, entries)) == list(range(1, count + 1))
    assert not find(table, others).any()


def test_an_entry_keeps_its_value_and_its_note():
    entry = np.uint64(entry_of(np.uint64(2**64 - 1), np.float32(0.25), 200))
    assert (value_of(entry), note_of(entry)) == (0.25, 200)


def test_the_last_value_of_a_repeated_key_stays():
    keys = np.array([3, 2**63, 3], np.uint64)
    assert list(map(value_of, find(table_of(keys, np.array([1, 2, 3])), keys))) == [3, 2, 3]


def test_keys_that_all_share_a_bucket_are_refused_and_do_not_hang():
    keys = np.random.default_rng(0).integers(2**32, size=200, dtype=np.uint64)
    with pytest.raises(InvalidError, match="do not fit"):
        table_of(keys, np.ones(200))
