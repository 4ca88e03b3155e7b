"""Parquet, where the extra of that name is installed."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

import orjson
from pydantic_core import to_json

from services.errors import InvalidError, TooLargeError
from services.files.table import Row, Table

_BATCH_ROWS = 256
_DAMAGED = "The Parquet file is damaged or cut short. Write it again."


def open_parquet(stream: IO[bytes]) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InvalidError("Parquet needs termsift installed with its `parquet` extra.") from None
    try:
        return pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    except (pyarrow.ArrowException, OSError, ValueError):
        raise InvalidError(_DAMAGED) from None


def read_parquet(stream: IO[bytes], max_bytes: int, groups: Sequence[int] | None = None) -> Table:
    """All the rows, or those of some row groups. A row's line is its number among those read."""
    file = open_parquet(stream)
    rows = _rows(file, max_bytes, groups)
    return Table("parquet", file.schema_arrow.names, rows, length=file.metadata.num_rows)


def _rows(file: Any, max_bytes: int, groups: Sequence[int] | None) -> Iterator[Row]:
    import pyarrow

    too_large = TooLargeError(f"The file unpacks to over {max_bytes:,} bytes. Split it.")
    sizes = (file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
    if sum(sizes) > max_bytes:
        raise too_large
    line = size = 0
    try:
        for batch in file.iter_batches(_BATCH_ROWS, row_groups=groups, use_threads=False):
            size += batch.nbytes  # The sizes above count a repeated value once.
            if size > max_bytes:
                raise too_large
            values = to_json(batch.to_pylist(), bytes_mode="base64", inf_nan_mode="null")
            for fields in orjson.loads(values):
                line += 1
                yield Row(line, fields)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise InvalidError(_DAMAGED) from None
