"""How a document lies in the columns of our own exports, in both directions.

    id | text | topics | judgements.corn | labels.type | author | score (json) | termsift-export-1

A key that makes no good column, or comes too late for one, goes into a cell of JSON under
`judgements`, `labels` or `metadata`. The last column marks the file as ours and stays empty.
"""

import re
from collections.abc import Iterable
from typing import Any

import orjson

from services.documents import Document, is_blank
from services.files.topics import BadCellError, TopicCells, read_verdict
from services.schema import Json, as_text

MARK = "termsift-export-1"
TOPIC_SEPARATOR = ";"

_GROUPS = ("judgements", "labels", "metadata")
_MOST_COLUMNS_A_GROUP = 1000
_JSON = " (json)"
_RESERVED = re.compile(rf"(id|text|topics|{MARK}|{'|'.join(_GROUPS)})(\..*)?|.* \(json\)")

# What would be taken for more than text, and the mark that is put into it to prevent that. In CSV
# it is a formula. In a workbook it is XlsxWriter's markup and escapes, and the mark is invisible.
_HAZARDS = {
    "csv": ("'", r"\A", r"(\s*[=+\-@]|[\t\r])"),
    "xlsx": ("\u2060", r"\A<|_", r"(r>|x[0-9A-Fa-f]{4})"),
}


def escape(cell: str, format: str) -> str:
    mark, before, after = _HAZARDS[format]
    return re.sub(f"({before})(?={mark}*{after})", rf"\1{mark}", cell)


def unescape(cell: str, format: str) -> str:
    mark, before, after = _HAZARDS[format]
    return re.sub(f"({before}){mark}(?={mark}*{after})", r"\1", cell) if mark in cell else cell


class Columns:
    """The columns that some documents need, and the cells of each document under them."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._keys: dict[str, dict[str, bool]] = {group: {} for group in _GROUPS}
        """For each group, the keys that have a column, and whether all their values are text."""
        self._overflowing: set[str] = set()
        for document in documents:
            for group, keys in self._keys.items():
                for key, value in getattr(document, group).items():
                    if key in keys or (
                        _makes_column(group, key) and len(keys) < _MOST_COLUMNS_A_GROUP
                    ):
                        is_text = isinstance(value, str) and not is_blank(value)
                        keys[key] = keys.get(key, True) and is_text
                    else:
                        self._overflowing.add(group)

    def header(self) -> list[str]:
        names = ["id", "text", "topics"]
        for group, keys in self._keys.items():
            if group == "metadata":
                names += [key if is_text else key + _JSON for key, is_text in keys.items()]
            else:
                names += [f"{group}.{key}" for key in keys]
            if group in self._overflowing:
                names.append(group)
        return [*names, MARK]

    def cells(self, document: Document) -> list[str | float]:
        cells: list[str | float] = [document.id or "", document.text, _topics_cell(document.topics)]
        for group, keys in self._keys.items():
            entries = getattr(document, group)
            for key, is_text in keys.items():
                if key not in entries or is_text:
                    cells.append(entries.get(key, ""))
                else:
                    value = entries[key]
                    cells.append(int(value) if group == "judgements" else _json_cell(value))
            if group in self._overflowing:
                rest = {key: value for key, value in entries.items() if key not in keys}
                cells.append(_json_cell(rest) if rest else "")
        return [*cells, ""]


def _makes_column(group: str, key: str) -> bool:
    is_plain = 0 < len(key) < 200 and key.isprintable() and key == key.strip()
    return is_plain and not (group == "metadata" and _RESERVED.fullmatch(key))


def _topics_cell(topics: list[str] | None) -> str:
    if topics is None:
        return ""
    joined = f"{TOPIC_SEPARATOR} ".join(topics)
    reads_back = topics and TopicCells(TOPIC_SEPARATOR).read(joined, 0) == topics
    return joined if reads_back else orjson.dumps(topics).decode()


def _json_cell(value: Any) -> str | float:
    """A number stays one, to be sorted by, if the 15 digits of a spreadsheet hold it."""
    if type(value) in (int, float) and float(f"{value:.15g}") == value:
        return value  # type: ignore[no-any-return]
    return orjson.dumps(value).decode()


def restore(cells: Json, format: str) -> Json:
    """The fields that a row of an export would have as JSON, but for its topics."""
    fields: Json = {group: {} for group in _GROUPS}
    for column, cell in cells.items():
        column = unescape(column, format)
        cell = unescape(cell, format) if isinstance(cell, str) else cell
        group, dot, key = column.partition(".")
        if column in ("id", "text", "topics"):
            fields[column] = cell
        elif is_blank(cell):
            continue
        elif column in _GROUPS:
            entries = _from_json(cell)
            if not isinstance(entries, dict):
                raise BadCellError(f"column {column!r} must hold a JSON object")
            fields[column] |= entries
        elif dot and group == "judgements":
            fields[group][key] = read_verdict(cell, column)
        elif dot and group == "labels":
            fields[group][key] = cell
        elif column.endswith(_JSON):
            fields["metadata"][column.removesuffix(_JSON)] = _from_json(cell)
        else:
            fields[column] = as_text(cell)
    return fields


def _from_json(cell: Any) -> Any:
    """What someone has typed over the JSON is kept as they typed it."""
    try:
        return orjson.loads(cell) if isinstance(cell, str) else cell
    except orjson.JSONDecodeError:
        return cell
