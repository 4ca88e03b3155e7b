"""Reading label cells as people fill them in."""

import ast
import re
from typing import Any

import orjson

from services.documents import is_blank
from services.errors import InvalidError, listed
from services.files.options import NONE
from services.files.table import folded
from services.schema import as_label

_VERDICTS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y"), True)
_VERDICTS |= dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n"), False)

_SEPARATOR = re.compile(r"[,;|\n]")
_LIST = re.compile(r"""\[\s*(["'\d][^\[\]]*)?\]|\[\s*["'].*["']\s*\]""", re.DOTALL)
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))\.0")
_MOST_REMEMBERED = 100_000
_MOST_CELLS = 1000


class BadCellError(Exception):
    """A cell that makes its row a bad one. The message is the reason."""


def read_verdict(cell: Any, column: str) -> bool:
    try:
        return _VERDICTS[folded(cell)]
    except KeyError:
        raise BadCellError(f"column {column!r} must hold 0, 1 or nothing") from None


def read_class(cell: Any) -> Any:
    """pandas writes a column of integers as `1.0` as soon as one of its cells is blank."""
    label = as_label(cell)
    number = _WHOLE_NUMBER.fullmatch(label) if isinstance(label, str) else None
    return number[1] if number else label


class TopicCells:
    """Reads the cells of a topics column, and remembers them to catch what is ambiguous."""

    def __init__(self, separator: str | None) -> None:
        self._separator = separator
        self._topics: set[str] = set()
        self._unsplit: dict[str, int] = {}
        self._seen: dict[str, list[str] | None] = {}

    def read(self, cell: Any, line: int) -> list[Any] | None:
        """The topics in a cell: a list, a list written out, or names. None if it names none."""
        if not isinstance(cell, str):
            return self._read(cell, line)
        if cell not in self._seen:
            if len(self._seen) == _MOST_CELLS:
                self._seen.clear()
            self._seen[cell] = self._read(cell, line)
        return self._seen[cell]

    def _read(self, cell: Any, line: int) -> list[Any] | None:
        if isinstance(cell, str) and self._separator != NONE and _LIST.fullmatch(cell.strip()):
            cell = _written_list(cell)
        if isinstance(cell, list):
            topics: list[Any] = [as_label(part) for part in cell if not is_blank(part)]
        else:
            splits = isinstance(cell, str) and self._separator not in (None, NONE)
            parts = cell.split(self._separator) if splits else [cell]
            topics = [read_class(part) for part in parts if not is_blank(part)]
        if not all(isinstance(topic, str) for topic in topics):
            raise BadCellError("its topics must be a name or a list of names")
        if len(self._topics) < _MOST_REMEMBERED:
            self._topics.update(topics)
            if (
                self._separator is None
                and isinstance(cell, str)
                and _SEPARATOR.search(cell.strip())
            ):
                self._unsplit.setdefault(topics[0], line)
        return list(dict.fromkeys(topics)) if topics or cell == [] else None

    def refuse_unsplit(self) -> None:
        """`billing, refund` could be one topic, but hardly where `billing` is one too."""
        for cell, line in self._unsplit.items():
            separator = _SEPARATOR.findall(cell)[0]
            if any(part.strip() in self._topics for part in cell.split(separator)):
                raise InvalidError(
                    f"Line {line}: {listed([cell])} looks like several topics. Set topic_separator "
                    f"to {separator!r} to split such cells, or to 'none' to keep them whole."
                )

    def warnings(self) -> list[str]:
        warning = (
            f"Cells like {listed(self._unsplit, 1)} were each read as one topic. "
            "If they hold several, set topic_separator."
        )
        return [warning] if self._unsplit else []


def _written_list(cell: str) -> Any:
    """A list as JSON or Python writes it. Anything else in brackets is a name."""
    try:
        return orjson.loads(cell)
    except orjson.JSONDecodeError:
        try:
            # numpy leaves out the commas, and Python would then join the names into one.
            return ast.literal_eval(re.sub(r"'\s+'", "', '", cell.strip()))
        except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            return cell
