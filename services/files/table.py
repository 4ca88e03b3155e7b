"""What the reader of every format gives: named columns and numbered rows."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from services.errors import listed
from services.schema import Json

_LONGEST_NAME = 40


class Row(NamedTuple):
    """A record, and the line on which it starts. Its values are those of JSON."""

    line: int
    fields: Json


class BadRow(NamedTuple):
    """A record that cannot be read. The reason names a remedy, and quotes no text."""

    line: int
    reason: str


class Notes:
    """Oddities that a user should hear of once, however many rows have them."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, int]] = {}

    def add(self, oddity: str, line: int) -> None:
        count, first = self._seen.get(oddity, (0, line))
        self._seen[oddity] = (count + 1, first)

    def __iter__(self) -> Iterator[str]:
        for oddity, (count, first) in self._seen.items():
            rows = f"{count:,} rows, the first on line" if count > 1 else "1 row, on line"
            yield f"{oddity} ({rows} {first})."


@dataclass
class Table:
    """A file that is being read."""

    format: str
    columns: list[str]
    """For JSON, the fields of the first rows."""
    rows: Iterator[Row | BadRow]
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    sheet: str | None = None
    length: int | None = None
    """The number of the last line, where it is known beforehand."""
    warnings: list[str] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)


def folded(name: object) -> str:
    """A column's name without the differences that people overlook."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def find_column(name: str, columns: list[str]) -> str | None:
    """The column of this name, or else the first that differs only in case or outer spaces."""
    if name in columns:
        return name
    wanted = folded(name)
    return next((column for column in columns if folded(column) == wanted), None)


def listed_columns(columns: Iterable[str]) -> str:
    """Quote columns for a message. A long one is a document's text, in a file with no header."""
    shown = (name if len(name) <= _LONGEST_NAME else "(a long cell)" for name in columns)
    return listed(shown, most=30)
