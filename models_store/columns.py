"""Column types that hold the same values on SQLite and on PostgreSQL.

Each hands SQLAlchemy plain functions, which cost half as much a value as its hooks do.
"""

import re
from collections.abc import Callable
from typing import Any

import orjson
from pydantic_core import from_json, to_json
from sqlalchemy import Dialect, Text, TypeDecorator

_ESCAPE = "\uffff"  # A noncharacter, so that real texts are stored unchanged.
_ESCAPED = re.compile(f"{_ESCAPE}(.)")


class AnyText(TypeDecorator[str]):
    """Text that may hold NUL, which PostgreSQL refuses and SQLite's functions stop at."""

    impl = Text
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], Any]:
        return escaped

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Any]:
        return _unescaped


class JsonText(TypeDecorator[Any]):
    """JSON kept as text, since jsonb refuses NUL and reorders keys."""

    impl = Text
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], Any]:
        return json_text

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Any]:
        return _json_value


class AnnotationsText(JsonText):
    """JSON of names and probabilities. orjson is three times as fast, but rounds long integers."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], Any]:
        return annotations_text

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Any]:
        return orjson.loads


def annotations_text(value: Any) -> str:
    return orjson.dumps(value).decode()


def json_text(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def _json_value(text: str | None) -> Any:
    return text and from_json(text)


def escaped(text: str | None) -> str | None:
    return text and text.replace(_ESCAPE, _ESCAPE * 2).replace("\0", f"{_ESCAPE}0")


def _unescaped(text: str | None) -> str | None:
    if text is None or _ESCAPE not in text:
        return text
    return _ESCAPED.sub(lambda match: "\0" if match[1] == "0" else _ESCAPE, text)
