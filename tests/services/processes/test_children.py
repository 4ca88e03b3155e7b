import os
import time

import pytest

from services.errors import InvalidError
from services.failures import CrashError
from services.models.kind import kind_named
from services.processes.children import Child, ChildDiedError, Children


@pytest.fixture
def child():
    child = Child()
    yield child
    child.kill()


def test_errors_come_back_and_a_crash_leaves_its_message_behind(child):
    with pytest.raises(InvalidError, match="must be one of"):
        child.call(kind_named, "thing")
    with pytest.raises(CrashError, match="ValueError") as crash:
        child.call(int, "private words")
    assert "private words" not in str(crash.value)
    assert child.call(os.getpid) == child.process.pid


def test_a_watch_that_raises_kills_the_child(child):
    with pytest.raises(ZeroDivisionError):
        child.call(time.sleep, 600, watch=lambda: 1 / 0)
    assert not child.alive


def test_a_child_that_dies_is_replaced():
    children = Children(1, os.getpid)
    try:
        first = children.call(os.getpid)
        assert children.call_now(os.getpid) == first
        with pytest.raises(ChildDiedError):
            children.call(os._exit, 1)
        assert children.call(os.getpid) != first
    finally:
        children.close()
