"""Refusing input that is past a stated limit, before any work is spent on it."""

from typing import Any

from pydantic_core import from_json

from services.config import MEGABYTE, Config
from services.errors import InvalidError, TooLargeError


def check_limit(config: Config, setting: str, amount: int, what: str) -> None:
    """`what` words the excess, with {} for the amount."""
    limit = getattr(config, setting)
    if amount > limit:
        raise TooLargeError(
            f"{what.format(f'{amount:,}')}, and the limit is {limit:,}. "
            f"Send less, or raise TERMSIFT_{setting.upper()}."
        )


def check_size(config: Config, setting: str, size: int, subject: str) -> None:
    """`size` is in bytes, and the setting in megabytes."""
    check_limit(config, setting, -(-size // MEGABYTE), subject + " has {} MB or more")


def check_text(config: Config, text: str) -> None:
    check_limit(config, "max_text_characters", len(text), "A text has {} characters")


def check_nesting(config: Config, value: object) -> None:
    level, depth = [value], 0
    while level := [inner for inner in level if isinstance(inner, dict | list)]:
        depth += 1
        check_limit(config, "max_nesting", depth, "A field is nested at least {} levels deep")
        level = [
            member
            for inner in level
            for member in (inner.values() if isinstance(inner, dict) else inner)
        ]


def parse_request(config: Config, body: bytes) -> Any:
    """Read a JSON body, in which no list at the top may be longer than a batch."""
    try:
        request = from_json(body, allow_inf_nan=False, cache_strings="keys")
    except ValueError as fault:
        raise InvalidError(
            f"The body is not valid JSON: {fault}. Send UTF-8 JSON, without NaN, "
            "deep nesting or half of a surrogate pair (a cut emoji)."
        ) from None
    for field in request.values() if isinstance(request, dict) else ():
        if isinstance(field, list):
            check_limit(config, "max_batch", len(field), "A batch has {} entries")
    return request
