"""Texts a few at a time: enough to spread the cost of a call, few enough to stay in cache."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

_CHARACTERS = 2**18
_MOST_TEXTS = 1024


def batches(texts: Sequence[str]) -> Iterator[slice]:
    before = [0, *accumulate(map(len, texts))]
    start = 0
    while start < len(texts):
        last = min(start + _MOST_TEXTS, len(texts))
        stop = bisect_left(before, before[start] + _CHARACTERS, start, last)
        yield slice(start, stop)
        start = stop
