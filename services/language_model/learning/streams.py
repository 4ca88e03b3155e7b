"""Training texts as one stream of word ids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from services.numerics.arrays import Ids, Indices
from services.text.batches import batches
from services.text.hashing import Numbering, word_keys
from services.text.tokenizers import Tokenizer
from services.text.tokens import read_tokens

RESERVED_WORDS = ["", " "]
"""How BOUNDARY and UNKNOWN are spelled in a vocabulary. No word of a text can be either."""

_KEYS_AT_ONCE = 2**16


class Stream(NamedTuple):
    words: list[str]
    ids: Ids
    sizes: Ids
    """Each token's bytes."""
    offsets: Indices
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
