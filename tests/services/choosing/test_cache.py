import threading
import time
from concurrent.futures import ThreadPoolExecutor

from services.choosing.cache import Cache


def count(kept):
    return (kept or 0) + 1


def test_when_full_it_forgets_what_was_used_longest_ago():
    cache = Cache(capacity=2)
    assert [cache.refresh(key, count) for key in "abacab"] == [1, 1, 2, 1, 3, 1]


def test_callers_of_one_key_take_turns():
    def count_slowly(kept):
        time.sleep(0.01)
        return count(kept)

    cache = Cache(capacity=2)
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(cache.refresh, "aaaa", [count_slowly] * 4)) == [1, 2, 3, 4]


def test_a_slow_key_holds_up_no_other():
    cache, started, released = Cache(capacity=2), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as threads:
        slow = threads.submit(cache.refresh, "a", lambda _: started.set() or released.wait(30))
        started.wait()
        cache.refresh("b", lambda _: released.set())
        assert slow.result()
