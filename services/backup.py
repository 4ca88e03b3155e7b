"""Backups. One is a SQLite store of its own, whichever database it was taken from."""

import shutil
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from models_store.copying import copy_store, is_empty
from models_store.database import Database
from models_store.schema import current_revision
from services.drafts import new_file
from services.errors import ConflictError, InvalidError
from services.store import Store, open_database, sqlite_url


def back_up(store: Store, path: Path) -> None:
    if is_empty(store.database):
        place = store.database.file or "that database"
        raise InvalidError(f"The store in {place} is empty. Check --data-dir and --database-url.")
    with new_file(path) as draft:
        copy = open_database(sqlite_url(draft))
        copy_store(store.database, copy)
        copy.engine.dispose()  # The last connection to close folds the log into the file.


def restore(store: Store, path: Path) -> None:
    if not is_empty(store.database):
        raise ConflictError("The store is not empty. Restore into a new directory or database.")
    # A backup from an older release is migrated first, so work on a copy.
    with store.scratch_file() as copy:
        shutil.copyfile(path, copy)
        if not _is_store(copy):
            raise InvalidError(f"{path} is not a backup. Name a file that `termsift backup` wrote.")
        copy_store(open_database(sqlite_url(copy)), store.database)


def _is_store(path: Path) -> bool:
    try:
        return current_revision(Database.connect(sqlite_url(path))) is not None
    except DatabaseError:
        return False
