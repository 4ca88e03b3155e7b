"""Who does the work on one machine: this process, and a child for each further core."""

import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, Protocol, TypeVar

from services.bulk.plan import Plan
from services.bulk.sieve import prepare
from services.children import ChildDiedError, Children
from services.errors import TermsiftError

Result = TypeVar("Result")

_ATTEMPTS = 3


class Workers(Protocol):
    def count(self) -> int: ...

    def submit(self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        """Have one of them call `function(plan, *arguments)`."""

    def wait(self, future: Future[Result]) -> Result: ...


@contextmanager
def local_workers(plan: Plan, count: int) -> Iterator[Workers]:
    with closing(_LocalWorkers(plan, count)) as workers:
        yield workers


class _LocalWorkers:
    def __init__(self, plan: Plan, count: int) -> None:
        self._plan, self._count = plan, count
        self._tasks: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]
        self._tasks = queue.SimpleQueue()
        self._children = Children(count - 1, partial(_prepare_quietly, plan))
        for _ in range(count - 1):
            threading.Thread(target=self._feed_a_child, daemon=True).start()

    def count(self) -> int:
        return self._count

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


def _prepare_quietly(plan: Plan) -> None:
    """What is wrong with a plan is for the parent to report."""
    with suppress(TermsiftError):
        prepare(plan)
