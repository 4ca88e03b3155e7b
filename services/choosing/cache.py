"""Keeping a few costly things between requests."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Value = TypeVar("Value")


@dataclass
class _Slot(Generic[Value]):
    value: Value | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Cache(Generic[Value]):
    """Thread-safe. When it is full, the key that was used longest ago goes."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._slots: OrderedDict[Hashable, _Slot[Value]] = OrderedDict()
        self._lock = threading.Lock()

    def refresh(self, key: Hashable, update: Callable[[Value | None], Value]) -> Value:
        """Keep and return `update(what is kept)`. Only callers with the same key wait for it."""
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            if len(self._slots) > self._capacity:
                self._slots.popitem(last=False)
        with slot.lock:
            slot.value = update(slot.value)
            return slot.value
