"""Training texts as one stream of word ids."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.language_model.histories import Ids
from services.text.hashing import Numbering, word_keys
from services.text.tokenizers import Tokenizer
from services.text.tokens import read_tokens

RESERVED_WORDS = ["", " "]
"""How BOUNDARY and UNKNOWN are spelled in a vocabulary. No word of a text can be either."""

_CHARACTERS_AT_ONCE = 2**18
_KEYS_AT_ONCE = 2**16


class Stream(NamedTuple):
    words: list[str]
    ids: Ids
    sizes: Ids
    """Each token's bytes."""
    offsets: NDArray[np.int64]
    """The tokens of text i are `offsets[i]:offsets[i + 1]`."""


def read_stream(texts: Sequence[str], tokenizer: Tokenizer) -> Stream:
    words = list(RESERVED_WORDS)
    numbering = Numbering()
    numbering.add(word_keys(words))
    ids, sizes, lengths = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
    for batch in batches(texts):
        tokens = read_tokens(texts[batch], tokenizer)
        for start in range(0, len(tokens.keys), _KEYS_AT_ONCE):
            numbers, fresh = numbering.add(tokens.keys[start : start + _KEYS_AT_ONCE])
            words += tokens.spell(start + fresh)
            ids.append(numbers)
        sizes.append(tokens.sizes.copy())
        lengths.append(np.diff(tokens.offsets))
    offsets = np.concatenate(lengths).cumsum()
    return Stream(words, np.concatenate(ids), np.concatenate(sizes), offsets)


def batches(texts: Sequence[str]) -> Iterator[slice]:
    """Runs of texts: long enough to spread the cost of a call, short enough to bound memory."""
    before = [0, *accumulate(map(len, texts))]
    start = 0
    while start < len(texts):
        stop = min(bisect_left(before, before[start] + _CHARACTERS_AT_ONCE), len(texts))
        yield slice(start, stop)
        start = stop
