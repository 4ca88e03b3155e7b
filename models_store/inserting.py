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
    insert_stored(connection, table, columns, list(zip(*stored, strict=False)))


def insert_stored(
    connection: Connection, table: Table, columns: Iterable[str], rows: list[tuple[Any, ...]]
) -> None:
    """Insert rows whose values are already as their columns' types would store them."""
    names = list(map(connection.dialect.identifier_preparer.quote, columns))
    marks = ["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(names)
    statement = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join(marks)})"
    if rows:
        connection.exec_driver_sql(statement, rows)
