"""Who does the work on one machine: this process, and a child for each further core.

This module imports little, so that the children can start while the command is still starting.
"""

import queue
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, suppress
from functools import partial
from importlib import import_module
from typing import Any, Protocol, TypeVar

from services.bulk.plan import Plan
from services.bulk.sources import Source
from services.errors import InvalidError, TermsiftError
from services.numerics.threads import core_count
from services.processes.children import ChildDiedError, Children

Result = TypeVar("Result")

_ATTEMPTS = 3
_WORTH_A_CHILD = 4 * 2**20
"""From a smaller input, children would only take processor time."""


class Workers(Protocol):
    def count(self) -> int: ...

    def load(self, plan: Plan) -> None:
        """Give them the plan, before any work."""

    def submit(self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        """Have one of them call `function(plan, *arguments)`."""

    def wait(self, future: Future[Result]) -> Result: ...


def start_workers(
    kinds: Collection[str], sources: list[Source], count: int | None, scheduler: str | None
) -> AbstractContextManager[Workers]:
    if scheduler is None:
        size = sum(_WORTH_A_CHILD if source.size is None else source.size for source in sources)
        return closing(LocalWorkers(1 if size < _WORTH_A_CHILD else count or core_count(), kinds))
    try:
        from services.bulk.cluster import cluster_workers
    except ImportError:
        raise InvalidError(
            "--scheduler needs termsift installed with its `cluster` extra."
        ) from None
    return cluster_workers(scheduler)


class LocalWorkers:
    def __init__(self, count: int, kinds: Collection[str] = ()) -> None:
        self._count = count
        self._tasks: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]
        self._tasks = queue.SimpleQueue()
        self._children = Children(count - 1, partial(_import_code, kinds))
        for _ in range(count - 1):
            threading.Thread(target=self._feed_a_child, daemon=True).start()

    def count(self) -> int:
        return self._count

    def load(self, plan: Plan) -> None:
        self._plan = plan

    def submit(self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        future: Future[Result] = Future()
        self._tasks.put((future, partial(function, self._plan, *arguments)))
        return future

    def wait(self, future: Future[Result]) -> Result:
        """Work rather than wait. A small input is finished before any child has started."""
        with suppress(queue.Empty):
            while not future.done() and (task := self._tasks.get_nowait()):
                _settle(*task)
        return future.result()

    def close(self) -> None:
        self._children.close()
        for _ in range(self._count - 1):
            self._tasks.put(None)

    def _feed_a_child(self) -> None:
        with suppress(TermsiftError):
            self._children.call(bool)  # Returns when a child is ready, so no task waits for one.
        while task := self._tasks.get():
            future, work = task
            _settle(future, partial(self._call_child, work))

    def _call_child(self, work: Callable[[], Any]) -> Any:
        """A shard is written atomically, so it is safe to do again when its worker is killed."""
        for _ in range(_ATTEMPTS - 1):
            with suppress(ChildDiedError):
                return self._children.call(work)
        return self._children.call(work)


def _settle(future: Future[Result], work: Callable[[], Result]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


def _import_code(kinds: Collection[str]) -> None:
    from services.models.kind import kind_named

    import_module("services.bulk.sieve")
    for name in kinds:
        kind_named(name)
