"""The memory of a process and its children. It needs Linux."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: int


def megabytes(pid: int) -> int:
    """Pages that the processes share are counted once."""
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total // 10**6


def cost_of(work: Callable[[], object], pid: int) -> Cost:
    """Do some work, and watch the processes that it keeps busy."""
    start, peak, pause = time.perf_counter(), 0, 0.05
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(work)
        while not wait([done], timeout=pause).done:
            looked = time.perf_counter()
            peak = max(peak, megabytes(pid))
            # Looking at gigabytes takes a while, and must not take a core from the work.
            pause = max(0.05, 20 * (time.perf_counter() - looked))
        done.result()
    return Cost(time.perf_counter() - start, peak)
