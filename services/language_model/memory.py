"""Refusing a corpus that would not fit in memory, before it is tried."""

from contextlib import suppress
from pathlib import Path

import psutil

from services.errors import TooLargeError

_CGROUP = Path("/sys/fs/cgroup")
_CGROUP_FILES = (  # Of versions 2 and 1: the limit, the statistics, and their line on heaps.
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)

_LESS = "Train on less text, or choose `kneser-ney` or a lower `order`"


def available_memory(cgroup: Path = _CGROUP) -> int:
    """Bytes free on the machine, or in the container if that has fewer."""
    available: int = psutil.virtual_memory().available
    for limit, statistics, heaps in _CGROUP_FILES:
        with suppress(OSError, ValueError, KeyError):  # No such container, or no limit on it.
            used = dict(map(str.split, (cgroup / statistics).read_text().splitlines()))[heaps]
            available = min(available, int((cgroup / limit).read_text()) - int(used))
    return available


def require_memory(needed: float, remedy: str = _LESS) -> None:
    available = available_memory()
    if needed > available:
        raise TooLargeError(
            f"The model needs about {needed / 1e9:.2f} GB more memory, and "
            f"{available / 1e9:.2f} GB is free. {remedy}; or give the service more memory."
        )
