import datetime
import decimal

import pytest

from services.errors import TooLargeError
from tests.services.files.reading import pairs, read_path

pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")


def test_values_become_those_of_json(tmp_path):
    columns = {
        "text": ["a", None],
        "topics": [["x", "y"], None],
        "day": [datetime.date(2024, 2, 1), None],
        "score": [float("nan"), 0.5],
        "price": [decimal.Decimal("1.10"), None],
        "blob": [b"\xff", None],
    }
    parquet.write_table(pyarrow.table(columns), tmp_path / "a")
    documents, _ = read_path(tmp_path / "a")
    assert pairs(documents) == [("a", ["x", "y"]), ("", None)]
    expected = {"day": "2024-02-01", "score": None, "price": "1.10", "blob": "_w=="}
    assert documents[0].metadata == expected


def test_repeated_values_count_towards_the_limit(tmp_path):
    parquet.write_table(pyarrow.table({"text": ["x" * 1000] * 1000}), tmp_path / "a")
    with pytest.raises(TooLargeError):
        read_path(tmp_path / "a", max_bytes=100_000)
