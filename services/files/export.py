"""Documents to files that import again unchanged."""

import csv
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import xlsxwriter
from pydantic_core import to_json

from services.documents import Document
from services.errors import InvalidError
from services.files.spreadsheet import Columns, escape

ExportFormat = Literal["jsonl", "csv", "xlsx"]

_EXCEL_ROWS = 1_048_576
_EXCEL_CELL_LENGTH = 32_767


def write_documents(
    documents: Callable[[], Iterable[Document]], format: ExportFormat, path: Path
) -> None:
    """Write a row at a time. A table calls `documents` twice, first to learn its columns."""
    if format == "jsonl":
        _write_json_lines(documents(), path)
    elif format == "csv":
        _write_csv(documents(), Columns(documents()), path)
    else:
        _write_workbook(documents(), Columns(documents()), path)


def _write_json_lines(documents: Iterable[Document], path: Path) -> None:
    with path.open("wb") as file:
        for document in documents:
            fields = {
                key: value for key, value in vars(document).items() if value not in (None, {})
            }
            file.write(to_json(fields) + b"\n")


def _write_csv(documents: Iterable[Document], columns: Columns, path: Path) -> None:
    # Excel reads UTF-8 only after a byte-order mark. Quotes keep a cell whole where it splits
    # at semicolons, so that no formula can start in the middle of a text.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(escape(name, "csv") for name in columns.header())
        for cells in map(columns.cells, documents):
            writer.writerow(
                [cell and escape(cell, "csv") if isinstance(cell, str) else cell for cell in cells]
            )


def _write_workbook(documents: Iterable[Document], columns: Columns, path: Path) -> None:
    with TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        with xlsxwriter.Workbook(path, options) as workbook:
            sheet = workbook.add_worksheet("documents")
            sheet.freeze_panes(1, 0)
            sheet.set_column(1, 1, width=80)
            sheet.set_row(0, None, workbook.add_format({"bold": True}))
            for column, name in enumerate(columns.header()):
                sheet.write_string(0, column, escape(name, "xlsx"))
            for row, document in enumerate(documents, 1):
                if row == _EXCEL_ROWS:
                    raise _unfit(f"A sheet holds only {_EXCEL_ROWS:,} rows")
                for column, cell in enumerate(columns.cells(document)):
                    if not isinstance(cell, str):
                        sheet.write_number(row, column, cell)
                    elif len(text := escape(cell, "xlsx")) > _EXCEL_CELL_LENGTH:
                        raise _unfit(f"Document {document.id!r} is too long for a cell of Excel")
                    elif text:
                        sheet.write_string(row, column, text)


def _unfit(cause: str) -> InvalidError:
    return InvalidError(f"{cause}. Export as CSV or JSON Lines.")
