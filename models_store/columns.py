"""Column types that hold the same values on SQLite and on PostgreSQL."""

import re
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Dialect, Text, TypeDecorator

_ESCAPE = "\uffff"  # A noncharacter, so that real texts are stored unchanged.
_ESCAPED = re.compile(f"{_ESCAPE}(.)")


class AnyText(TypeDecorator[str]):
    """Text that may hold NUL, which PostgreSQL refuses and SQLite's functions stop at."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace(_ESCAPE, _ESCAPE * 2).replace("\0", f"{_ESCAPE}0")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or _ESCAPE not in value:
            return value
        return _ESCAPED.sub(lambda match: "\0" if match[1] == "0" else _ESCAPE, value)


class JsonText(TypeDecorator[Any]):
    """JSON kept as text, since jsonb refuses NUL and reorders keys."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return json_text(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return value and from_json(value)


def json_text(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()
