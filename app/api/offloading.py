"""Keeping heavy work, and waits for the store, off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakValueDictionary

from anyio import to_thread
from fastapi import Request

from services.processes.children import Children

Result = TypeVar("Result")

_LARGE_BODY_BYTES = 1 << 20


async def in_child(request: Request, function: Callable[..., Result], *arguments: object) -> Result:
    """Run heavy work where it cannot stall scoring, a few at a time."""
    background: Children = request.app.state.runtime.background
    limiter = request.app.state.children
    return await to_thread.run_sync(background.call_now, function, *arguments, limiter=limiter)


def turn(request: Request) -> asyncio.Lock:
    """The turn to write to the dataset or fusion in the path.

    Its writers wait here, since waiting for the store's lock would use up the server's threads.
    """
    turns: WeakValueDictionary[str, asyncio.Lock] = request.app.state.turns
    return turns.setdefault("/".join(request.url.path.split("/")[:4]), asyncio.Lock())


async def write(request: Request, function: Callable[..., Result], *arguments: object) -> Result:
    """Change a dataset or a fusion's items, in turn; with a large body, in a child."""
    async with turn(request):
        if len(await request.body()) > _LARGE_BODY_BYTES:
            return await in_child(request, function, *arguments)
        return await to_thread.run_sync(function, *arguments)
