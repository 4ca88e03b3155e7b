"""How a document lies in the columns of our own exports, in both directions.

    id | text | topics | judgements.corn | labels.type | year | score | termsift-export-1 ["year"]

The last column marks the file as ours and stays empty. A cell of metadata is read as JSON if it can
be, unless the mark lists its column as one of text. A key that makes no good column, or comes too
late for one, goes into a cell of JSON under `judgements`, `labels` or `metadata`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from services.documents import Document, is_blank
from services.files.topics import BadCellError, TopicCells, read_verdict
from services.schema import Json, as_text

MARK = "termsift-export-1"
TOPIC_SEPARATOR = ";"

Cell = str | float

_GROUPS = ("judgements", "labels", "metadata")
_MOST_COLUMNS_A_GROUP = 1000
_MOST_TEXT_COLUMNS = 50
_RESERVED = re.compile(rf"id|text|topics|({'|'.join(_GROUPS)})(\..*)?|{MARK}.*")

# What would be taken for more than text gets a mark put into it, which prevents that. In CSV it is
# a formula. In a workbook it is XlsxWriter's markup and escapes, and the mark is invisible.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_JOINER = "\u2060"
_MARKUP = re.compile(rf"(\A<|_)({_JOINER}*(?:r>|x[0-9A-Fa-f]{{4}}))")


def escape(cell: str, format: str) -> str:
    if format == "csv":
        return f"'{cell}" if _FORMULA.match(cell) else cell
    return _MARKUP.sub(lambda match: match[1] + _JOINER + match[2], cell)


def unescape(cell: str, format: str) -> str:
    if format == "csv":
        return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
    return _MARKUP.sub(lambda match: match[1] + match[2].removeprefix(_JOINER), cell)


class Columns:
    """The columns that some documents need, and the cells of each document under them."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._keys: dict[str, dict[str, None]] = {group: {} for group in _GROUPS}
        self._overflowing: set[str] = set()
        not_text: set[str] = set()
        like_json: set[str] = set()
        for document in documents:
            for group, keys in self._keys.items():
                if not (entries := getattr(document, group)).keys() <= keys.keys():
                    self._make_room(group, entries)
            for key, value in document.metadata.items():
                if key not in self._keys["metadata"]:
                    continue
                if not isinstance(value, str) or is_blank(value):
                    not_text.add(key)
                elif _from_json(value) != value:
                    like_json.add(key)
        self._text_columns = sorted(like_json - not_text)[:_MOST_TEXT_COLUMNS]

    def _make_room(self, group: str, entries: Json) -> None:
        keys = self._keys[group]
        for key in entries:
            if len(keys) < _MOST_COLUMNS_A_GROUP and key not in keys and _makes_column(group, key):
                keys[key] = None
            if key not in keys:
                self._overflowing.add(group)

    def header(self) -> list[str]:
        names = ["id", "text", "topics"]
        for group, keys in self._keys.items():
            names += [key if group == "metadata" else f"{group}.{key}" for key in keys]
            if group in self._overflowing:
                names.append(group)
        return [*names, f"{MARK} {_to_json(self._text_columns)}" if self._text_columns else MARK]

    def cells(self, document: Document) -> list[Cell]:
        topics = "" if document.topics is None else _topics_cell(*document.topics)
        cells: list[Cell] = [document.id or "", document.text, topics]
        for group, keys in self._keys.items():
            entries = getattr(document, group)
            for key in keys:
                cells.append(self._cell(group, key, entries[key]) if key in entries else "")
            if group in self._overflowing:
                rest = {key: value for key, value in entries.items() if key not in keys}
                cells.append(_to_json(rest) if rest else "")
        return [*cells, ""]

    def _cell(self, group: str, key: str, value: Any) -> Cell:
        if group == "judgements":
            return int(value)
        if isinstance(value, str):
            is_text = group == "labels" or key in self._text_columns
            reads_back = is_text or (not is_blank(value) and _from_json(value) == value)
            return value if reads_back else _to_json(value)
        # A number stays one, to be sorted by, if the 15 digits of a spreadsheet hold it.
        fits = type(value) in (int, float) and float(f"{value:.15g}") == value
        return value if fits else _to_json(value)


def _makes_column(group: str, key: str) -> bool:
    is_plain = 0 < len(key) < 200 and key.isprintable() and key == key.strip()
    return is_plain and not (group == "metadata" and _RESERVED.fullmatch(key))


@lru_cache(maxsize=1000)
def _topics_cell(*topics: str) -> str:
    joined = f"{TOPIC_SEPARATOR} ".join(topics)
    reads_back = topics and TopicCells(TOPIC_SEPARATOR).read(joined, 0) == list(topics)
    return joined if reads_back else _to_json(topics)


def find_mark(columns: list[str], format: str) -> list[str] | None:
    """The columns of text that the mark lists, or None if the file is not an export of ours."""
    for column in columns if format in ("csv", "xlsx") else ():
        if column.startswith(MARK):
            names = _from_json(unescape(column, format).removeprefix(MARK))
            return names if isinstance(names, list) else []
    return None


def restore(cells: Json, format: str, text_columns: list[str]) -> Json:
    """The fields that a row of an export would have as JSON, but for its topics."""
    fields: Json = {"judgements": {}, "labels": {}, "metadata": {}}
    for column, cell in cells.items():
        cell = unescape(cell, format) if isinstance(cell, str) else cell
        if column in ("id", "text", "topics"):
            fields[column] = cell
            continue
        if is_blank(cell):
            continue
        column = unescape(column, format)
        group, dot, key = column.partition(".")
        if column in _GROUPS:
            entries = _from_json(cell)
            if not isinstance(entries, dict):
                raise BadCellError(f"column {column!r} must hold a JSON object")
            fields[column] |= entries
        elif dot and group == "judgements":
            fields[group][key] = read_verdict(cell, column)
        elif dot and group == "labels":
            fields[group][key] = cell
        elif column in text_columns:
            fields[column] = as_text(cell)
        else:
            fields[column] = _from_json(cell)
    return fields


def _to_json(value: object) -> str:
    return to_json(value).decode()


def _from_json(cell: Any) -> Any:
    try:
        return from_json(cell, allow_inf_nan=False) if isinstance(cell, str) else cell
    except ValueError:
        return cell
