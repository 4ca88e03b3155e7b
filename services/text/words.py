"""Cutting texts into words. Scripts that have no use for spaces become character n-grams."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.kernels import kernel
from services.text.branchless import choose
from services.text.characters import HANGUL, LETTER, SYMBOL, character_kinds, pack
from services.text.hashing import EMPTY_KEY, Keys, extend_key
from services.text.normalising import normalise

TEXT_VERSION = 1
"""Models record this. Raise it with any change that gives a text other terms."""

LONGEST_GRAM = 3
LONGEST_WORD = 64
"""Longer words are spelled, and so told apart, by this many characters."""
_LOWER_CASE = 0x20
"""The bit that makes an ASCII letter small. Digits have it already."""


class Words(NamedTuple):
    """The words of a batch of texts, in order."""

    keys: Keys
    spans: NDArray[np.int64]
    """(words, 2): start and end in `text`. The n-grams of one run overlap."""
    offsets: NDArray[np.int64]
    """The words of text i are `offsets[i]:offsets[i + 1]`."""
    text: str
    """The normalised texts, end to end."""
    codes: NDArray[np.uint32]

    def spell(self, positions: NDArray[np.int64]) -> list[str]:
        spans = self.spans[positions].tolist()
        return [self.text[start:end][:LONGEST_WORD].casefold() for start, end in spans]


def read_words(texts: Sequence[str]) -> Words:
    """Runs of letters, digits and marks; single symbols; 1- to 3-grams of unspaced scripts."""
    # The walk folds ASCII itself, which spares most texts a copy.
    packed = pack([text if text.isascii() else normalise(text) for text in texts])
    room = len(packed.codes) * (1 if packed.text.isascii() else LONGEST_GRAM) + 1
    keys, spans = np.empty(room, np.int64), np.empty((room, 2), np.int64)
    offsets = np.empty_like(packed.offsets)
    count = _walk(packed.codes, packed.offsets, character_kinds(), keys, spans.ravel(), offsets)
    return Words(keys[:count], spans[:count], offsets, packed.text, packed.codes)


@kernel
def _walk(
    codes: NDArray[np.uint32],
    text_offsets: NDArray[np.int64],
    kinds: NDArray[np.uint8],
    keys: Keys,
    spans: NDArray[np.int64],
    offsets: NDArray[np.int64],
) -> int:
    """Fill `keys`, the flattened `spans` and `offsets`, and count the words."""
    count = 0
    offsets[0] = 0
    for text in range(len(text_offsets) - 1):
        position, stop = text_offsets[text], text_offsets[text + 1]
        while position < stop:
            key, start, kind = EMPTY_KEY, position, LETTER
            # Where words end cannot be predicted, so there is no branch on it: the word
            # so far is always written, and is kept by moving on from its place.
            while position < stop and kind < SYMBOL:
                code = codes[np.uint64(position)]
                kind = kinds[code]
                _write(key, start, position, count, keys, spans)
                count += (kind != LETTER) & (start < position)
                folded = choose(code < 0x80, code | _LOWER_CASE, code)
                key = choose(kind == LETTER, extend_key(key, folded), EMPTY_KEY)
                position += 1
                start = choose(kind == LETTER, start, position)
            if kind >= SYMBOL:
                count = _write_grams(codes, position - 1, kinds, count, keys, spans)
        offsets[text + 1] = count
    return count


@kernel
def _write_grams(
    codes: NDArray[np.uint32],
    start: int,
    kinds: NDArray[np.uint8],
    count: int,
    keys: Keys,
    spans: NDArray[np.int64],
) -> int:
    """Write the symbol or the n-grams that start here, and return the new count."""
    key = EMPTY_KEY
    for end in range(start + 1, start + 1 + LONGEST_GRAM):
        key = extend_key(key, codes[np.uint64(end - 1)])
        _write(key, start, end, count, keys, spans)
        count += 1
        if kinds[codes[start]] == SYMBOL or kinds[codes[np.uint64(end)]] < HANGUL:
            break
    return count


@kernel
def _write(
    key: int, start: int, end: int, place: int, keys: Keys, spans: NDArray[np.int64]
) -> None:
    keys[np.uint64(place)] = key
    spans[np.uint64(2 * place)] = start
    spans[np.uint64(2 * place + 1)] = end
