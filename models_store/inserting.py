"""Inserting many rows, without the dict that SQLAlchemy builds twice over for each."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Table


def insert_columns(connection: Connection, table: Table, **columns: Iterable[Any]) -> None:
    """Insert as many rows as the shortest column has values."""
    dialect = connection.dialect
    stored = []
    for name, values in columns.items():
        convert = table.c[name].type.bind_processor(dialect)
        stored.append(map(convert, values) if convert else values)
    names = ", ".join(map(dialect.identifier_preparer.quote, columns))
    marks = ", ".join(["?" if dialect.paramstyle == "qmark" else "%s"] * len(columns))
    if rows := list(zip(*stored, strict=False)):
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)
