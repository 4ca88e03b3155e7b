"""JSON Lines, and JSON arrays of any size, a row at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

import orjson
from pydantic_core import from_json

from services.errors import InvalidError
from services.files.decoding import (
    BLOCK,
    MAX_ROW_LENGTH,
    UNDECODABLE,
    is_undecodable,
    row_too_long,
)
from services.files.table import BadRow, Row, Table

MAX_NESTING = 100

ARRAY_START = re.compile(r'\s*(\{\s*"(?:documents|items|data|rows|records)"\s*:\s*)?\[')
"""A bare array, or one wrapped like the body of a request."""

_HEAD_ROWS = 1000
_SPACE = re.compile(r"\s*")
_NOT_A_NUMBER = re.compile(r"[:,\[]\s*(NaN|-?Infinity)\s*[,}\]]")
_TOO_DEEP = f"it is nested over {MAX_NESTING} levels deep; flatten it"


def parse_row(line: int, text: str) -> Row | BadRow:
    """One object, in strict JSON."""
    try:
        fields = from_json(text.encode(), allow_inf_nan=False)  # It keeps long integers whole.
    except ValueError as error:
        return BadRow(line, _reason(text, str(error)))
    if not isinstance(fields, dict):
        return BadRow(line, 'it is not a JSON object; write each row like {"text": "..."}')
    if text.count("{") + text.count("[") > MAX_NESTING and _is_too_deep(fields):
        return BadRow(line, _TOO_DEEP)
    return Row(line, fields)


def _reason(text: str, error: str) -> str:
    if is_undecodable(text):
        return UNDECODABLE
    if "hex escape" in error:
        return r"it has half a character (a lone surrogate, like \ud83d); remove that"
    if "recursion" in error:
        return _TOO_DEEP
    if _NOT_A_NUMBER.search(text):
        return "it has NaN or Infinity, which JSON does not allow; write null"
    return f"it is not valid JSON ({error.replace('line 1 column', 'byte')}); correct it"


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        inner = chain.from_iterable(v.values() if isinstance(v, dict) else v for v in level)
        level = [value for value in inner if isinstance(value, dict | list)]
    return bool(level)


def read_json_lines(lines: Iterable[str]) -> Table:
    rows = (parse_row(line, text) for line, text in enumerate(lines, 1) if text.strip())
    return _table("jsonl", rows)


def read_json(start: str, rest: TextIO) -> Table:
    """An array of objects, or objects one after another."""
    cursor = _Cursor(start, rest)
    opening = ARRAY_START.match(start)
    return _table("json", _array(cursor, opening) if opening else _sequence(cursor))


def _table(format: str, rows: Iterator[Row | BadRow]) -> Table:
    head = list(islice(rows, _HEAD_ROWS))
    names = chain.from_iterable(row.fields for row in head if isinstance(row, Row))
    return Table(format, list(dict.fromkeys(names)), chain(head, rows))


class _Cursor:
    """A position in a long text, of which only a window is in memory."""

    _decoder = json.JSONDecoder(parse_int=str)

    def __init__(self, start: str, rest: TextIO) -> None:
        self._window, self._rest = start, rest
        self._at = 0
        self.line = 1

    def take(self, length: int) -> str:
        text = self._window[self._at : self._at + length]
        self._at += length
        self.line += text.count("\n")
        return text

    def peek(self) -> str:
        """The next character after any spaces, or "" at the end."""
        while True:
            spaces = _SPACE.match(self._window, self._at)
            self.take(len(spaces[0]) if spaces else 0)
            if self._at < len(self._window) or not self._read_more():
                return self._window[self._at : self._at + 1]

    def row(self) -> Row | BadRow:
        """The standard parser finds the end of the value, and the strict one reads it."""
        self.peek()
        while True:
            try:
                _, end = self._decoder.raw_decode(self._window, self._at)
            except RecursionError:
                raise InvalidError(f"Line {self.line}: {_TOO_DEEP}.") from None
            except json.JSONDecodeError as error:
                line = self.line + self._window.count("\n", self._at, error.pos)
                may_be_cut = "Unterminated" in error.msg or len(self._window) - error.pos < 16
                if not (may_be_cut and self._read_more()):
                    raise _broken(line, error.msg.removesuffix(" at")) from None
            else:
                return parse_row(self.line, self.take(end - self._at))

    def remainder(self) -> str:
        self._read_more()
        return self._window[self._at :]

    def _read_more(self) -> bool:
        pending = self._window[self._at :]
        if len(pending) >= MAX_ROW_LENGTH:
            raise row_too_long(self.line)
        more = self._rest.read(max(BLOCK, len(pending)))
        self._window, self._at = pending + more, 0
        return bool(more)


def _sequence(cursor: _Cursor) -> Iterator[Row | BadRow]:
    while cursor.peek():
        yield cursor.row()


def _array(cursor: _Cursor, opening: re.Match[str]) -> Iterator[Row | BadRow]:
    cursor.take(opening.end())
    while cursor.peek() != "]":
        yield cursor.row()
        if cursor.peek() == ",":
            cursor.take(1)
        elif cursor.peek() != "]":
            raise _broken(cursor.line, "Expecting ',' or ']'")
    try:
        orjson.loads(opening[0] + cursor.remainder())
    except orjson.JSONDecodeError:
        raise _broken(cursor.line, "the file does not end with its array") from None


def _broken(line: int, fault: str) -> InvalidError:
    return InvalidError(f"Line {line}: it is not valid JSON ({fault}); correct it.")
