"""Failures that a user can act on. A message names the cause and the remedy, never a text."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any


class TermsiftError(Exception):
    """Base of every error whose message is safe to show."""


class InvalidError(TermsiftError):
    """The input is wrong as it stands."""


class UnauthenticatedError(TermsiftError):
    """A key is needed, and none that works was given."""


class ForbiddenError(TermsiftError):
    """The caller may not do this."""


class NotFoundError(TermsiftError):
    """What was named does not exist."""


class ConflictError(TermsiftError):
    """The input clashes with what is stored."""


class TooLargeError(TermsiftError):
    """The input is past a stated limit."""


class UnavailableError(TermsiftError):
    """The same call may work later."""


class DiskFullError(TermsiftError):
    """Nothing can be written until space is freed."""


def listed(names: Iterable[object], most: int = 10) -> str:
    """Quote names for a message, cutting a long list short."""
    shown = [repr(name)[:80] for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def describe_faults(faults: Iterable[Mapping[str, Any]]) -> str:
    """Word pydantic's findings without the values, which may be users' texts."""
    lines = []
    for fault in islice(faults, 5):
        place = ".".join(str(step)[:80] for step in fault["loc"] if step != "body")
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = "unknown field; remove it or check its spelling"
        lines.append(f"{place}: {message}" if place else message)
    return "; ".join(lines)
