"""Keeping Python's collector of cycles out of the way."""

import atexit
import gc

_OBJECTS_A_PASS = 20_000


def collect_seldom() -> None:
    """Call this before the imports. They, and rows, make many objects and hardly any garbage."""
    gc.set_threshold(_OBJECTS_A_PASS)
    atexit.register(gc.freeze)  # Or Python would take them all apart, just before it ends.
