"""Excel and OpenDocument workbooks."""

import datetime
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import IO, Any

import psutil
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from services.errors import InvalidError, TooLargeError, listed
from services.files.grid import Cells, find_heading, grid_table
from services.files.options import FormatOptions
from services.files.table import Notes, Table

_HEAD_ROWS = 100
_TRIAL = """
import contextlib, sys, python_calamine
workbook = python_calamine.CalamineWorkbook.from_filelike(sys.stdin.buffer)
for name in workbook.sheet_names:
    with contextlib.suppress(BaseException):  # A damaged sheet must not hide a large one.
        workbook.get_sheet_by_name(name, load_merged_cells=False)
"""
_BYTES_OF_PYTHON = 64 * 2**20
_WATCH_SECONDS = 0.01

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)
_TOO_MANY_CELLS = (
    "A sheet spans too many cells. Delete what lies far from the table, or save it as CSV."
)
_UNREADABLE = "The file is not a workbook that can be read. Save it as .xlsx with no password."


def read_workbook(
    stream: IO[bytes], options: FormatOptions, wanted: Sequence[str], max_bytes: int
) -> Table:
    """The sheet that was named, or else the first visible one with the wanted columns."""
    try:
        if zipfile.is_zipfile(stream):
            _check_archive(stream, max_bytes)
        _check_memory(stream, max_bytes)
        stream.seek(0)
        workbook = CalamineWorkbook.from_filelike(stream)
        names = _candidates(workbook, options.sheet)
        tables: list[Table] = []
        for name in names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            table, has_wanted = _read_sheet(sheet, options, wanted)
            if has_wanted or (table.columns and not tables):
                tables = [table]
            if has_wanted:
                break
    except _DAMAGE as error:
        if "Cell limit exceeded" in str(error):
            raise TooLargeError(_TOO_MANY_CELLS) from None
        raise InvalidError(_UNREADABLE) from None
    table = tables[0] if tables else Table("xlsx", [], iter(()))
    if tables and len(names) > 1:
        others = listed(name for name in names if name != table.sheet)
        table.warnings.append(f"Only sheet {table.sheet!r} was read. Set sheet to read {others}.")
    return table


def _candidates(workbook: CalamineWorkbook, sheet: str | None) -> list[str]:
    if sheet is None:
        sheets = workbook.sheets_metadata
        return [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if sheet not in workbook.sheet_names:
        raise InvalidError(f"There is no such sheet. Set sheet to: {listed(workbook.sheet_names)}.")
    return [sheet]


def _read_sheet(
    sheet: CalamineSheet, options: FormatOptions, wanted: Sequence[str]
) -> tuple[Table, bool]:
    records = _records(sheet)
    head = list(islice(records, _HEAD_ROWS))
    heading = find_heading(head, wanted, options.header)
    table = grid_table("xlsx", head, records, heading, options.header, Notes())
    table.sheet, table.length = sheet.name, sheet.total_height + 1
    return table, heading.has_wanted


def _records(sheet: CalamineSheet) -> Iterator[Cells]:
    for line, values in enumerate(sheet.iter_rows() if sheet.height else [], 1):
        record = Cells(line, [_plain(value) for value in values])
        if record.filled():
            yield record


def _plain(value: Any) -> Any:
    """A workbook has no integers, and JSON has no dates."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value) if isinstance(value, datetime.timedelta) else value


def _check_archive(stream: IO[bytes], max_bytes: int) -> None:
    with zipfile.ZipFile(stream) as archive:
        if sum(member.file_size for member in archive.infolist()) > max_bytes:
            raise TooLargeError(f"The workbook unpacks to over {max_bytes:,} bytes. Split it.")
        if archive.testzip():  # This also proves that no member is larger than it claims.
            raise InvalidError(_UNREADABLE)


def _check_memory(stream: IO[bytes], max_bytes: int) -> None:
    """A sheet is loaded whole, with every empty cell up to the farthest one that is filled.

    Each format hides that size in its own way, so a process that may die loads the sheets first.
    """
    with tempfile.TemporaryFile() as copy:
        stream.seek(0)
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        command = [sys.executable, "-P", "-c", _TRIAL]
        with psutil.Popen(command, stdin=copy, stderr=subprocess.DEVNULL) as trial:
            while trial.poll() is None:
                with suppress(psutil.Error):
                    if trial.memory_info().rss - _BYTES_OF_PYTHON > max_bytes:
                        trial.kill()
                time.sleep(_WATCH_SECONDS)
    if trial.returncode < 0:
        raise TooLargeError(_TOO_MANY_CELLS)
