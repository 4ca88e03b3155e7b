"""Who does the work: this process, or children of it."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from services.bulk.plan import Plan
from services.children import ChildDiedError, Children

_ATTEMPTS = 3


@dataclass(frozen=True)
class Workers:
    """`submit(function, *arguments)` runs `function(plan, *arguments)` on one of them."""

    submit: Callable[..., Future[Any]]
    count: Callable[[], int]


@contextmanager
def local_workers(plan: Plan, count: int) -> Iterator[Workers]:
    if count == 1:
        yield Workers(partial(_call_here, plan), lambda: 1)
        return
    # The children end first, so that no thread is left waiting for one.
    with ThreadPoolExecutor(count) as threads, closing(Children(count, prepare=int)) as children:
        call = partial(_call_child, children, plan)
        yield Workers(lambda *work: threads.submit(call, *work), lambda: count)


def _call_here(plan: Plan, function: Callable[..., Any], *arguments: object) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(function(plan, *arguments))
    return future


def _call_child(
    children: Children, plan: Plan, function: Callable[..., Any], *arguments: object
) -> Any:
    """A shard is written atomically, so it is safe to do again when its worker is killed."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return children.call(function, plan, *arguments)
        except ChildDiedError:
            continue
    return children.call(function, plan, *arguments)
