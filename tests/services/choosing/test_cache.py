import pickle
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from services.choosing.cache import SLOT_BYTES, Cache
from services.choosing.pools import read_pool
from services.datasets.uploads import uploading
from services.documents import Document
from tests.services.selection.piles import make_pile

ROOM = 2 * (SLOT_BYTES + 10_000)


def count(kept):
    return (kept or 0) + 1


def test_when_full_it_forgets_what_was_used_longest_ago():
    cache = Cache(lambda _: 10_000)
    assert [cache.refresh(key, count, ROOM) for key in "abacab"] == [1, 1, 2, 1, 3, 1]


def test_a_large_value_displaces_many_and_stays_even_if_it_does_not_fit():
    cache = Cache(len)
    for key in "abc":
        cache.refresh(key, lambda _: "small", ROOM)
    assert cache.refresh("a", lambda kept: kept, ROOM) == "small"
    large = cache.refresh("large", lambda _: "x" * 2 * ROOM, ROOM)
    assert cache.refresh("large", lambda kept: kept, ROOM) is large
    assert [cache.refresh(key, lambda kept: kept or "gone", ROOM) for key in "abc"] == ["gone"] * 3


def test_a_pool_knows_about_how_much_memory_it_takes(store):
    with uploading(store, "pile") as upload:
        upload.take(Document(text=text) for text in make_pile([0.5, 0.5], 1500)[0])
        with upload.revision.publishing(upload.tally.summary()):
            pass
    sent = pickle.dumps(read_pool(store, "pile", "none"))
    tracemalloc.start()
    stored = pickle.loads(sent)
    measured = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert stored.bytes_taken() == pytest.approx(measured, rel=0.2)


def test_callers_of_one_key_take_turns():
    def count_slowly(kept):
        time.sleep(0.01)
        return count(kept)

    cache = Cache(lambda _: 10_000)
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(cache.refresh, "aaaa", [count_slowly] * 4, [ROOM] * 4)) == [
            1,
            2,
            3,
            4,
        ]


def test_a_slow_key_holds_up_no_other():
    cache, started, released = Cache(lambda _: 10_000), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as threads:
        slow = threads.submit(
            cache.refresh, "a", lambda _: started.set() or released.wait(30), ROOM
        )
        started.wait()
        cache.refresh("b", lambda _: released.set(), ROOM)
        assert slow.result()
