"""What to tell a user, and what to log, about an exception that nobody raised on purpose.

The message of such an exception may quote a text or a password, so it is never passed on.
"""

import errno
import sqlite3
import traceback

from pydantic import ValidationError
from sqlalchemy.exc import InterfaceError, OperationalError

from services.errors import (
    DiskFullError,
    InvalidError,
    TermsiftError,
    TooLargeError,
    UnavailableError,
    describe_faults,
)

_POSTGRESQL_DISK_FULL = "53100"


class CrashError(Exception):
    """A fault in a child process. Its message is the child's `trace`."""


def explain(error: BaseException) -> TermsiftError | None:
    """The error in a user's terms, or None if it is a fault of ours."""
    if isinstance(error, TermsiftError):
        return error
    if isinstance(error, ValidationError):
        return InvalidError(describe_faults(error.errors(include_input=False)))
    if isinstance(error, MemoryError):
        return TooLargeError("The machine ran out of memory. Use less data or a larger machine.")
    if _is_disk_full(error):
        return DiskFullError(
            "The disk is full or failing, so nothing was written. Free some space."
        )
    if isinstance(error, OperationalError | InterfaceError):
        return UnavailableError(
            "The database cannot be reached. Check that it runs and that its URL is right."
        )
    return None


def trace(error: BaseException) -> str:
    """Where an exception came from, without its message."""
    if isinstance(error, CrashError):
        return str(error)
    own = "".join([*traceback.format_tb(error.__traceback__), type(error).__qualname__])
    return f"{trace(error.__cause__)}\n{own}" if error.__cause__ else own


def _is_disk_full(error: BaseException) -> bool:
    cause = getattr(error, "orig", error)
    if isinstance(cause, sqlite3.OperationalError):
        return cause.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
    if isinstance(cause, OSError):
        return cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return getattr(cause, "sqlstate", None) == _POSTGRESQL_DISK_FULL
