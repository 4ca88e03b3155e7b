"""Using every core for kernels, which run free of the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Input = TypeVar("Input")
Output = TypeVar("Output")


def core_count() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_map(function: Callable[[Input], Output], inputs: Iterable[Input]) -> Iterator[Output]:
    """`map` on a thread for each core. Results come in order, whatever the number of threads."""
    with ThreadPoolExecutor(core_count()) as threads:
        yield from threads.map(function, inputs)
