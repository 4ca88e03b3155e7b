"""Taking a long stream in steps that fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Entry = TypeVar("Entry")


def batched(
    entries: Iterable[Entry], size: int, size_of: Callable[[Entry], int]
) -> Iterator[list[Entry]]:
    """Lists that each end with the entry that brings them to `size`. None is empty."""
    batch: list[Entry] = []
    room = size
    for entry in entries:
        batch.append(entry)
        room -= size_of(entry)
        if room <= 0:
            yield batch
            batch, room = [], size
    if batch:
        yield batch
