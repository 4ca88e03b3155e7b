"""Keeping Python's collector and the C allocator out of the way."""

import atexit
import gc

_OBJECTS_A_PASS = 20_000
_REUSED_BYTES = 16 * 2**20


def tune_allocation() -> None:
    """For each of our processes to call first, before its imports."""
    # Imports and rows make many objects, and hardly any cycles.
    gc.set_threshold(_OBJECTS_A_PASS)
    atexit.register(gc.freeze)  # Or Python would take them all apart, just before it ends.
    # glibc would give each batch's arrays back to the system, and fault them in again for the next.
    # It keeps blocks up to the size of the largest that it has seen freed: see mallopt(3).
    bytes(_REUSED_BYTES)
