"""Results as tables for a person to read."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from app.cli.output import printable

_results = Console(markup=False, emoji=False, highlight=False)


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
    return Text("-" if value is None else printable(str(value)))
