"""Texts as characters and as words. Unlike a filter, a classifier keeps punctuation."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Indices
from services.numerics.kernels import kernel
from services.text.batches import batches
from services.text.characters import HANGUL, LETTER, Codes, character_kinds
from services.text.hashing import Keys
from services.text.normalising import lower_ascii, pack_normalised
from services.text.tokens import split_runs

TOKENS_VERSION = 1
"""Models record this. Raise it with any change that gives a text other tokens or features."""

MOST_CHARACTERS = 20_000
BLANK = ord(" ")

Unit = Literal["characters", "words"]


class Tokens(NamedTuple):
    """The tokens of text i are `keys[starts[i]:starts[i + 1]]`."""

    keys: Keys
    starts: Indices


def read_tokens(texts: Sequence[str]) -> dict[Unit, Tokens]:
    """Normalised code points, with one space between words; and the keys of the words.

    A word is a run of letters, digits, marks and Hangul, or any other single character.
    """
    openings = [text.lstrip()[:MOST_CHARACTERS] for text in texts]
    packed = pack_normalised(openings)
    codes = lower_ascii(packed.codes)
    keys, spans, starts = split_runs(codes, packed.offsets, _kinds())
    characters = Tokens(*_spell_out(codes, spans, starts))
    return {"characters": characters, "words": Tokens(keys.copy(), starts)}


def read_in_chunks(texts: Sequence[str]) -> Iterator[dict[Unit, Tokens]]:
    """`read_tokens` a batch at a time, which bounds the memory. Always one chunk or more."""
    for batch in batches(texts) if texts else [slice(0)]:
        yield read_tokens(texts[batch])


def join_starts(starts: Sequence[Indices]) -> Indices:
    """The starts of the rows of several chunks, once these are put end to end."""
    return np.concatenate([[0], *map(np.diff, starts)]).cumsum(dtype=np.int64)


@cache
def _kinds() -> NDArray[np.uint8]:
    """Korean has spaces, and here its syllables are read anyway, as characters."""
    kinds = character_kinds().copy()
    kinds[kinds == HANGUL] = LETTER
    return kinds


@kernel
def _spell_out(codes: Codes, spans: Indices, starts: Indices) -> tuple[Keys, Indices]:
    """Each text's words as code points, with one BLANK wherever space parts two of them."""
    characters, character_starts = np.empty(len(codes), np.int64), np.zeros_like(starts)
    count = 0
    for text in range(len(starts) - 1):
        for word in range(starts[text], starts[text + 1]):
            characters[count] = BLANK
            count += word > starts[text] and spans[word - 1, 1] < spans[word, 0]
            for position in range(spans[word, 0], spans[word, 1]):
                characters[count] = codes[np.uint64(position)]
                count += 1
        character_starts[text + 1] = count
    return characters[:count], character_starts
