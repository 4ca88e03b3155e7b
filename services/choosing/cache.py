"""Keeping costly things between requests, in bounded memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Value = TypeVar("Value")

SLOT_BYTES = 1024
"""What a key takes even without a value, which bounds the number of keys too."""


@dataclass
class _Slot(Generic[Value]):
    value: Value | None = None
    size: int = SLOT_BYTES
    lock: threading.Lock = field(default_factory=threading.Lock)


class Cache(Generic[Value]):
    """Thread-safe. The keys that were used longest ago go first, and the latest always stays."""

    def __init__(self, bytes_of: Callable[[Value], int]) -> None:
        self._bytes_of = bytes_of
        self._slots: OrderedDict[Hashable, _Slot[Value]] = OrderedDict()
        self._lock = threading.Lock()

    def refresh(self, key: Hashable, update: Callable[[Value | None], Value], room: int) -> Value:
        """Keep and return `update(what is kept)`. Only callers with the same key wait for it."""
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
        with slot.lock:
            slot.value = value = update(slot.value)
            slot.size = SLOT_BYTES + self._bytes_of(value)
        self._shrink_to(room)
        return value

    def _shrink_to(self, room: int) -> None:
        with self._lock:
            taken = sum(slot.size for slot in self._slots.values())
            while taken > room and len(self._slots) > 1:
                taken -= self._slots.popitem(last=False)[1].size
