"""Texts as characters and as words. Unlike a filter, a classifier keeps punctuation."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.arrays import Indices
from services.kernels import kernel
from services.text.characters import HANGUL, LETTER, SPACE, character_kinds
from services.text.hashing import EMPTY_KEY, Keys, extend_key
from services.text.normalising import pack_normalised

TOKENS_VERSION = 1
"""Models record this. Raise it with any change that gives a text other tokens or features."""

MOST_CHARACTERS = 20_000
TEXTS_AT_ONCE = 256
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
    characters, words = (
        Tokens(np.empty(len(packed.codes), np.int64), np.zeros(len(texts) + 1, np.int64))
        for _ in range(2)
    )
    _walk(packed.codes, packed.offsets, character_kinds(), characters, words)
    return {
        "characters": Tokens(characters.keys[: characters.starts[-1]], characters.starts),
        "words": Tokens(words.keys[: words.starts[-1]], words.starts),
    }


def read_in_chunks(texts: Sequence[str]) -> Iterator[dict[Unit, Tokens]]:
    """`read_tokens` a few texts at a time, which bounds the memory. Always one chunk or more."""
    for first in range(0, max(len(texts), 1), TEXTS_AT_ONCE):
        yield read_tokens(texts[first : first + TEXTS_AT_ONCE])


def join_starts(starts: Sequence[Indices]) -> Indices:
    """The starts of the rows of several chunks, once these are put end to end."""
    return np.concatenate([[0], *map(np.diff, starts)]).cumsum(dtype=np.int64)


@kernel
def _walk(
    codes: NDArray[np.uint32],
    offsets: Indices,
    kinds: NDArray[np.uint8],
    characters: Tokens,
    words: Tokens,
) -> None:
    character_count = word_count = 0
    for text in range(len(offsets) - 1):
        after_space = in_word = False
        for code in codes[offsets[text] : offsets[text + 1]]:
            kind = kinds[code]
            if kind == SPACE:
                after_space, in_word = character_count > characters.starts[text], False
                continue
            if after_space:
                characters.keys[character_count] = BLANK
                character_count += 1
            folded = code + 32 * (ord("A") <= code <= ord("Z"))
            characters.keys[character_count] = folded
            character_count += 1
            joins = (kind == LETTER) | (kind == HANGUL)
            if not (in_word and joins):
                words.keys[word_count] = EMPTY_KEY
                word_count += 1
            words.keys[word_count - 1] = extend_key(words.keys[word_count - 1], folded)
            after_space, in_word = False, joins
        characters.starts[text + 1] = character_count
        words.starts[text + 1] = word_count
