"""What commands print. Results go to standard output, and everything else to standard error."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import orjson
from rich.console import Console
from rich.progress import Progress as Bar
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from services.artifact import Progress

_results = Console(markup=False, emoji=False, highlight=False)
_messages = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)


def say(message: str, style: str | None = None) -> None:
    _messages.print(_printable(message), style=style)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")


@contextmanager
def progress_bar(title: str) -> Iterator["Progress"]:
    with Bar(console=_messages, transient=True, disable=not _messages.is_terminal) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


def print_json(value: object) -> None:
    print(orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())


def print_report(report: Mapping[str, Any]) -> None:
    """Single values as one table, and then a table for each list or map of rows."""
    single = {name: value for name, value in report.items() if not _rows(value)}
    table = Table(box=None, show_header=False, pad_edge=False)
    for name, value in _flatten(single):
        table.add_row(Text(name), _cell(value))
    _results.print(table)
    for name, value in report.items():
        if rows := _rows(value):
            _results.print()
            print_rows(rows, name)


def print_rows(rows: list[dict[str, Any]], title: str | None = None) -> None:
    """What is nested inside a row is left to --json."""
    columns = {name: value for row in rows for name, value in row.items() if _is_plain(value)}
    table = Table(title=title, title_justify="left", box=None, pad_edge=False)
    for name, value in columns.items():
        justify: Any = "right" if isinstance(value, int | float) else "left"
        table.add_column(Text(name.replace("_", " ")), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(_cell(row.get(name)) for name in columns))
    _results.print(table)


def _rows(value: object) -> list[dict[str, Any]]:
    if isinstance(value, dict) and all(isinstance(row, dict) for row in value.values()):
        return [{"": name} | row for name, row in value.items()]
    return value if isinstance(value, list) and all(isinstance(row, dict) for row in value) else []


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name} ")
        elif _is_plain(value) or (value and all(map(_is_plain, value))):
            yield f"{prefix}{name}".replace("_", " "), value


def _is_plain(value: object) -> bool:
    return not isinstance(value, dict | list | tuple)


def _cell(value: object) -> Text:
    if isinstance(value, list | tuple):
        return Text(", ").join(map(_cell, value))
    if isinstance(value, bool):
        return Text("yes" if value else "no")
    if isinstance(value, float):
        return Text(f"{value:,.3f}")
    return Text("-" if value is None else _printable(str(value)))


def _printable(text: str) -> str:
    """A name that holds an escape sequence must not drive the terminal."""
    return "".join(
        mark if mark.isprintable() or mark == "\n" else repr(mark)[1:-1] for mark in text
    )
