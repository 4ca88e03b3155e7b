"""CSV and its relatives: choose the dialect that yields the wanted columns, then read strictly."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from services.errors import InvalidError
from services.files.decoding import MAX_ROW_LENGTH, UNDECODABLE, is_undecodable
from services.files.grid import Cells, Heading, find_heading, grid_table
from services.files.options import NONE, FormatOptions
from services.files.table import BadRow, Notes, Table

csv.field_size_limit(MAX_ROW_LENGTH)

_DELIMITERS = ",\t;|"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_HEAD_RECORDS = 100

_STRAY_QUOTE = (
    "a quote is not closed, or text follows it; double each quote inside a quoted cell, "
    "or set quote to 'none'"
)
_SWALLOWED = "A quoted cell spans lines that look like rows; check that no stray quote merged them"


class Dialect(NamedTuple):
    delimiter: str
    quote: str
    padded: bool = False
    """Whether a space follows each delimiter."""


class Layout(NamedTuple):
    """A way to read a file, and how it fares on the first lines."""

    dialect: Dialect
    heading: Heading
    declared: bool
    """Whether the first line is Excel's `sep=;`."""

    def merit(self) -> tuple[bool, float, int]:
        _, width, has_wanted, regularity = self.heading
        # Any text is a regular table of one column, so that alone says nothing.
        return has_wanted, regularity if has_wanted or width > 1 else 0.0, width


def choose_layout(lines: Sequence[str], options: FormatOptions, wanted: Sequence[str]) -> Layout:
    """The best reading of a file's first lines."""
    declaration = _DECLARATION.fullmatch(lines[0]) if lines else None
    lines = lines[bool(declaration) :]
    layouts = []
    for delimiter in options.delimiter or (declaration[1] if declaration else _DELIMITERS):
        if delimiter == options.quote:
            continue
        dialect = _dialect(lines, delimiter, options.quote)
        head = list(islice(_records(lines, dialect, Notes()), _HEAD_RECORDS))
        heading = find_heading(head, wanted, options.header)
        if options.header and head and _is_padded(head[heading.position]):
            dialect = dialect._replace(padded=True)
        layouts.append(Layout(dialect, heading, bool(declaration)))
    if not layouts:
        raise InvalidError("The delimiter and the quote are the same character. Change one.")
    return max(layouts, key=Layout.merit)


def read_delimited(lines: Iterator[str], layout: Layout, header: bool) -> Table:
    notes = Notes()
    if layout.declared:
        lines = chain(["\n"], islice(lines, 1, None))
    records = _records(lines, layout.dialect, notes)
    head = list(islice(records, layout.heading.position + 1))
    table = grid_table("csv", head, records, layout.heading, header, notes)
    table.delimiter, table.quote, _ = layout.dialect
    return table


def _dialect(lines: Sequence[str], delimiter: str, quote: str | None) -> Dialect:
    """Many programs write tabs between cells and leave quotes as they are."""
    quoted, bare = Dialect(delimiter, quote or '"'), Dialect(delimiter, NONE)
    if quote or delimiter != "\t":
        return quoted
    if "\t" not in "".join(lines[:_HEAD_RECORDS]):
        lines = lines[:_HEAD_RECORDS]  # Hardly a table with tabs, so it is not worth more.
    return bare if _faults(lines, bare) < _faults(lines, quoted) else quoted


def _faults(lines: Sequence[str], dialect: Dialect) -> int:
    notes = Notes()
    records = list(_records(lines, dialect, notes))
    widths = [len(record.values) for record in records if isinstance(record, Cells)]
    regular = widths.count(max(set(widths), key=widths.count, default=0))
    return len(records) - regular + len(list(notes))


def _is_padded(header: Cells | BadRow) -> bool:
    later = header.values[1:] if isinstance(header, Cells) else []
    return bool(later) and all(cell.startswith(" ") for cell in later)


def _records(
    lines: Iterable[str], dialect: Dialect, notes: Notes, line: int = 1
) -> Iterator[Cells | BadRow]:
    """Every record that is not blank, with the line on which it starts."""
    taken: list[str] = []

    def watched() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    reader = csv.reader(
        watched(),
        delimiter=dialect.delimiter,
        quotechar=None if dialect.quote == NONE else dialect.quote,
        quoting=csv.QUOTE_NONE if dialect.quote == NONE else csv.QUOTE_MINIMAL,
        skipinitialspace=dialect.padded,
        strict=True,
    )
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield BadRow(line, _STRAY_QUOTE)
            # The lines that the quote swallowed may well be good rows.
            for later, text in enumerate(taken[1:], line + 1):
                yield from _records([text], dialect, notes, later)
        else:
            if len(taken) > 1 and _look_like_rows(taken, dialect.delimiter, len(cells)):
                notes.add(_SWALLOWED, line)
            if is_undecodable("".join(taken)):
                yield BadRow(line, UNDECODABLE)
            elif any(map(str.strip, cells)):
                yield Cells(line, cells)
        line += len(taken)
        taken.clear()


def _look_like_rows(lines: list[str], delimiter: str, width: int) -> bool:
    return width > 1 and all(line.count(delimiter) == width - 1 for line in lines)
