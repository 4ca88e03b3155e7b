"""Remembering for a moment what the store said, so that a busy route need not ask each time."""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")

_SECONDS = 0.5


class Recent(Generic[Value]):
    """For one event loop. Callers that come together share one look-up, made in a thread."""

    def __init__(self, look_up: Callable[..., Value]) -> None:
        self._look_up = look_up
        self.forget()

    def forget(self) -> None:
        self._known: dict[Hashable, asyncio.Future[Value]] = {}
        self._expiry = time.monotonic() + _SECONDS

    async def get(self, *key: Hashable) -> Value:
        if time.monotonic() > self._expiry:
            self.forget()
        known = self._known
        if key not in known:
            known[key] = asyncio.get_running_loop().run_in_executor(None, self._look_up, *key)
        future = known[key]
        try:
            return future.result() if future.done() else await asyncio.shield(future)
        except Exception:
            known.pop(key, None)
            raise
