"""Translating names at the speed of a dict."""

from collections.abc import Callable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Lookup(dict[Any, Value]):
    """A dict that asks a function for what it lacks, and remembers a bounded number of answers."""

    CAPACITY = 4096

    def __init__(self, find: Callable[[Any], Value]) -> None:
        self._find = find

    def __missing__(self, key: Any) -> Value:
        value = self._find(key)
        # True and 1 are one key but two classes, so numbers are not remembered.
        if (key is None or type(key) is str) and len(self) < self.CAPACITY:
            self[key] = value
        return value
