"""From rows of cells to named fields, for delimited text and workbooks alike."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from services.documents import is_blank
from services.files.table import BadRow, Notes, Row, Table, folded
from services.schema import as_text

_MOST_TITLE_ROWS = 20


class Cells(NamedTuple):
    line: int
    values: list[Any]

    def filled(self) -> int:
        return sum(not is_blank(value) for value in self.values)


class Heading(NamedTuple):
    """Where a table starts among the first records of a file, and how well that reading fits."""

    position: int
    width: int
    has_wanted: bool
    regularity: float
    """The share of the records from there on that are as wide as the first."""


def find_heading(head: Sequence[Cells | BadRow], wanted: Sequence[str], header: bool) -> Heading:
    """The first row with the wanted names, or else the first that is too full for a title."""
    records = [(at, record) for at, record in enumerate(head) if isinstance(record, Cells)]
    if not records:
        return Heading(0, 0, False, 0.0)
    names = set(map(folded, wanted))
    position = _row_with(names, records[:_MOST_TITLE_ROWS]) if header and names else None
    has_wanted = position is not None
    usual_width = Counter(len(record.values) for _, record in records).most_common(1)[0][0]
    if not header:
        numbers = {str(number + 1) for number in range(usual_width)}
        position, width, has_wanted = 0, usual_width, bool(names) and names <= numbers
    else:
        if position is None:
            full = (at for at, record in records[:_MOST_TITLE_ROWS] if record.filled() > 1)
            position = next(full, records[0][0]) if usual_width > 1 else records[0][0]
        width = len(dict(records)[position].values)
    regular = sum(len(record.values) == width for at, record in records if at >= position)
    return Heading(position, width, has_wanted, regular / (len(head) - position))


def _row_with(names: set[str], records: Iterable[tuple[int, Cells]]) -> int | None:
    """Below a row that is just as full, a wanted name is only some document's cell."""
    fullest = 0
    for position, record in records:
        if names <= set(map(folded, record.values)) and record.filled() > fullest:
            return position
        fullest = max(fullest, record.filled())
    return None


def grid_table(
    format: str,
    head: Sequence[Cells | BadRow],
    rest: Iterable[Cells | BadRow],
    heading: Heading,
    header: bool,
    notes: Notes,
) -> Table:
    """Name the cells of every record below the heading."""
    table = Table(format, [], iter(()), notes=notes)
    for title in head[: heading.position]:
        notes.add("What stands above the header was left out", title.line)
    body = list(head[heading.position :])
    titles: list[Any] = [str(number + 1) for number in range(heading.width)]
    if header and body and isinstance(body[0], Cells):
        titles = body[0].values
        del body[0]
    table.columns = _column_names(titles, table.warnings)
    table.rows = _named(chain(body, rest), table.columns, titles, notes)
    return table


def _column_names(titles: list[Any], warnings: list[str]) -> list[str]:
    """A column with no name goes by its number, and one with a taken name gets it added."""
    names: dict[str, None] = {}
    for number, title in enumerate(titles, 1):
        name = str(number) if is_blank(title) else str(as_text(title)).strip()
        if name in names:
            warnings.append(f"Column {number} has the name of an earlier one, so it is numbered.")
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def _named(
    records: Iterable[Cells | BadRow], columns: list[str], titles: list[Any], notes: Notes
) -> Iterator[Row | BadRow]:
    named = max((at + 1 for at, title in enumerate(titles) if not is_blank(title)), default=0)
    marked_title = f"\ufeff{titles[0]}" if titles else None  # Where files were joined end to end.
    for record in records:
        if isinstance(record, BadRow):
            yield record
            continue
        line, values = record
        if not named <= len(values) <= len(columns):
            yield BadRow(
                line,
                f"the table has {len(columns)} columns, but this row has {len(values)}; put quotes "
                "around a cell that holds the delimiter or a line break, or set delimiter",
            )
        elif values == titles or (values[0] == marked_title and values[1:] == titles[1:]):
            notes.add("Repeats of the header were left out", line)
        else:
            if len(values) > named and not all(map(is_blank, values[named:])):
                notes.add(_SPILLED, line)
            yield Row(line, dict(zip(columns, values, strict=False)))


_SPILLED = (
    "Cells spill into columns that have no name, so a text may be cut short; "
    "to join them to it, name those columns by their numbers in text_column"
)
