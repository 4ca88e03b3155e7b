"""Copying a whole store as of one moment, between databases of either sort."""

from sqlalchemy import select

from models_store.database import Database
from models_store.inserting import insert_columns
from models_store.tables import chunks, metadata


def is_empty(database: Database) -> bool:
    with database.reading() as connection:
        firsts = (connection.execute(select(table).limit(1)) for table in metadata.sorted_tables)
        return all(rows.first() is None for rows in firsts)


def copy_store(source: Database, target: Database) -> None:
    """Fill an empty store in one transaction, while others go on writing to the source."""
    with source.reading() as reader, target.writing() as writer:
        for table in metadata.sorted_tables:
            query = select(table).execution_options(yield_per=8 if table is chunks else 1000)
            for rows in reader.execute(query).partitions():
                columns = zip(table.c.keys(), zip(*rows, strict=True), strict=True)
                insert_columns(writer, table, **dict(columns))
