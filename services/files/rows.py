"""The rows of a file on disk, whatever its format, and an account of how it was read."""

import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from pydantic import BaseModel, Field

from services.errors import InvalidError, NotFoundError, TooLargeError
from services.files.decoding import BLOCK
from services.files.formats import read_table
from services.files.options import TableOptions
from services.files.plain import read_folder
from services.files.table import BadRow, Row, Table

_MOST_REPORTED_ROWS = 100
_MOST_COLUMNS = 20_000


class SkippedRow(BaseModel):
    line: int
    reason: str


class TableReport(BaseModel):
    """How a file was read."""

    format: str
    encoding: str | None
    delimiter: str | None
    quote: str | None
    sheet: str | None
    columns: list[str]
    rows: int = Field(description="How many rows were read, not counting those skipped.")
    rows_skipped: int
    skipped: list[SkippedRow] = Field(description=f"The first {_MOST_REPORTED_ROWS}, and why.")
    warnings: list[str]

    def remarks(self) -> list[str]:
        """The warnings and the skipped rows, for a command to print."""
        return self.warnings + [f"Skipped line {row.line}: {row.reason}." for row in self.skipped]


class RowFile:
    """A file or folder to iterate over. `columns` is known from the first row on.

    `wanted` names columns that the header should have, which settles the delimiter, the header's
    line and the sheet. `name` is the file's own, where `path` is a copy.
    """

    def __init__(
        self,
        path: Path,
        options: TableOptions,
        *,
        name: str | None = None,
        max_bytes: int,
        wanted: Sequence[str] = (),
    ) -> None:
        self._path, self._name = path, name or path.name
        self._options, self._max_bytes, self._wanted = options, max_bytes, wanted
        self._start(Table("", [], iter(())))

    def _start(self, table: Table) -> None:
        self._table = table
        self.columns = list(table.columns)
        self.share_read = 0.0
        self._rows = self._rows_skipped = 0
        self._skipped: list[SkippedRow] = []

    @property
    def format(self) -> str:
        return self._table.format

    def __iter__(self) -> Iterator[Row]:
        with self._open() as (table, stream, size):
            self._start(table)
            known = set(table.columns)
            for row in table.rows:
                self._rows += 1
                if stream is None or table.length:
                    self.share_read = min(row.line / (table.length or 1), 1.0)
                elif self._rows % 64 == 0:
                    self.share_read = stream.tell() / size
                if isinstance(row, BadRow):
                    self.reject(*row)
                    continue
                if not known.issuperset(row.fields) and len(known) < _MOST_COLUMNS:
                    self.columns += [name for name in row.fields if name not in known]
                    known.update(row.fields)
                yield row
        self.share_read = 1.0

    def reject(self, line: int, reason: str) -> None:
        """Refuse the file for the row just read or, with `skip_bad_rows`, count that as skipped."""
        if not self._options.skip_bad_rows:
            place = {"folder": "File", "parquet": "Row", "xlsx": "Row"}.get(self.format, "Line")
            raise InvalidError(
                f"{place} {line}: {reason}. To leave such rows out, set skip_bad_rows."
            )
        self._rows_skipped += 1
        if len(self._skipped) < _MOST_REPORTED_ROWS:
            self._skipped.append(SkippedRow(line=line, reason=reason))

    @property
    def report(self) -> TableReport:
        table = self._table
        return TableReport(
            format=table.format,
            encoding=table.encoding,
            delimiter=table.delimiter,
            quote=table.quote,
            sheet=table.sheet,
            columns=self.columns,
            rows=self._rows - self._rows_skipped,
            rows_skipped=self._rows_skipped,
            skipped=self._skipped,
            warnings=[*table.warnings, *table.notes],
        )

    @contextmanager
    def _open(self) -> Iterator[tuple[Table, IO[bytes] | None, int]]:
        if self._path.is_dir():
            yield read_folder(self._path, self._options.encoding, self._max_bytes), None, 0
            return
        with ExitStack() as stack:
            try:
                stream = stack.enter_context(self._path.open("rb"))
            except OSError as error:
                raise NotFoundError(f"Cannot open {self._name!r}: {error.strerror}.") from None
            if not stream.seekable():
                raise InvalidError(f"{self._name!r} is a pipe. Save it to a file first.")
            size = self._path.stat().st_size
            is_packed = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            if is_packed:
                stream = io.BufferedReader(stack.enter_context(gzip.GzipFile(fileobj=stream)))
                size = _unpacked_size(stream, self._max_bytes)
            if size > self._max_bytes:
                raise TooLargeError(
                    f"The file holds over {self._max_bytes:,} bytes. Import it in parts."
                )
            try:
                table = read_table(stream, self._name, self._options, self._wanted, self._max_bytes)
                yield table, stream, size
            except UnicodeError:
                raise InvalidError("The file is not in that encoding. Set another.") from None


def _unpacked_size(stream: IO[bytes], max_bytes: int) -> int:
    """Unpacking is far quicker than importing, so a file that is too large or cut fails early."""
    size = 0
    try:
        while size <= max_bytes and (block := stream.read(BLOCK)):
            size += len(block)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InvalidError("The gzip file is damaged or cut short. Pack it again.") from None
    stream.seek(0)
    return size
