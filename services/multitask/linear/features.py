"""The features that the linear weights see, as 64-bit keys in blocks."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from services.multitask.tokens import BLANK, Tokens, Unit
from services.numerics.arrays import Indices
from services.numerics.kernels import kernel
from services.text.characters import HANGUL, character_kinds
from services.text.hashing import EMPTY_KEY, Keys, extend_key, scramble

BLOCK_WEIGHTS = (0.7, 0.35, 0.35, 1.0, 1.0)
"""Word 1- and 2-grams, first and last words, word pairs, letter n-grams, syllable n-grams."""
BLOCKS = len(BLOCK_WEIGHTS)
PHRASE_BLOCKS = (1, 2)

PAIRED_WORDS, PAIR_DISTANCE = 40, 4
OPENING_WORDS = 3
SPELLED_CHARACTERS = 1000
LONGEST_LETTER_GRAM, LONGEST_SYLLABLE_GRAM = 5, 3

_WORD, _NEIGHBOURS, _OPENING, _ENDING, _PAIR, _LETTERS, _SYLLABLES = range(1, 8)
_EDGE = 1  # The word before the first, and after the last.
_FIRST_SYLLABLE, _LAST_SYLLABLE = 0xAC00, 0xD7A3
_FIRST_LEAD, _FIRST_VOWEL, _NO_TAIL, _VOWELS, _TAILS = 0x1100, 0x1161, 0x11A7, 21, 28


def feature_keys(tokens: Mapping[Unit, Tokens]) -> Tokens:
    """Row BLOCKS * i + b holds block b of text i, with repeats."""
    return Tokens(*_list_features(tokens["characters"], tokens["words"], character_kinds()))


@kernel
def _list_features(
    characters: Tokens, words: Tokens, kinds: NDArray[np.uint8]
) -> tuple[Keys, Indices]:
    texts = len(words.starts) - 1
    starts = np.zeros(BLOCKS * texts + 1, np.int64)
    # A syllable is up to three letters. Pages that are never written cost nothing.
    per_character = 3 * LONGEST_LETTER_GRAM + LONGEST_SYLLABLE_GRAM
    spelled = min(characters.starts[-1], SPELLED_CHARACTERS * texts) + 2 * texts
    room = per_character * spelled + (2 + PAIR_DISTANCE) * words.starts[-1]
    keys = np.empty(room, np.int64)
    letters = np.empty(3 * SPELLED_CHARACTERS + 2, np.int64)
    for text in range(texts):
        row = BLOCKS * text
        own = words.keys[words.starts[text] : words.starts[text + 1]]
        starts[row + 1] = _add_word_grams(own, keys, starts[row])
        starts[row + 2] = _add_ends(own, keys, starts[row + 1])
        starts[row + 3] = _add_pairs(own[:PAIRED_WORDS], keys, starts[row + 2])
        own = characters.keys[characters.starts[text] : characters.starts[text + 1]]
        own = own[:SPELLED_CHARACTERS]
        starts[row + 4] = _add_letter_grams(letters[: _spell(own, letters)], keys, starts[row + 3])
        starts[row + 5] = _add_syllable_grams(own, kinds, keys, starts[row + 4])
    return keys[: starts[-1]], starts


@kernel(forceinline=True)
def _join(key: int, word: int) -> int:
    """The key of a phrase that is one word longer. The shift makes the order matter."""
    return scramble(extend_key(key ^ (key >> 29), word))


@kernel
def _add_word_grams(words: Keys, keys: Keys, count: int) -> int:
    previous = _EDGE
    for word in words:
        keys[count] = _join(_WORD, word)
        keys[count + 1] = _join(_join(_NEIGHBOURS, previous), word)
        previous = word
        count += 2
    keys[count] = _join(_join(_NEIGHBOURS, previous), _EDGE)
    return count + 1


@kernel
def _add_ends(words: Keys, keys: Keys, count: int) -> int:
    opening, ending = _OPENING, _ENDING
    for position in range(min(len(words), OPENING_WORDS)):
        keys[count] = opening = _join(opening, words[position])
        keys[count + 1] = ending = _join(ending, words[-1 - position])
        count += 2
    return count


@kernel
def _add_pairs(words: Keys, keys: Keys, count: int) -> int:
    for first in range(len(words)):
        key = _join(_PAIR, words[first])
        for second in range(first + 1, min(first + 1 + PAIR_DISTANCE, len(words))):
            keys[count] = _join(key, words[second])
            count += 1
    return count


@kernel
def _spell(characters: Keys, letters: Keys) -> int:
    """Write the characters between two spaces, with Hangul syllables taken apart into jamo."""
    letters[0] = BLANK
    count = 1
    for code in characters:
        if _FIRST_SYLLABLE <= code <= _LAST_SYLLABLE:
            lead_and_vowel, tail = divmod(code - _FIRST_SYLLABLE, _TAILS)
            letters[count] = _FIRST_LEAD + lead_and_vowel // _VOWELS
            letters[count + 1] = _FIRST_VOWEL + lead_and_vowel % _VOWELS
            letters[count + 2] = _NO_TAIL + tail
            count += 2 + (tail > 0)
        else:
            letters[count] = code
            count += 1
    letters[count] = BLANK
    return count + 1


@kernel
def _add_letter_grams(letters: Keys, keys: Keys, count: int) -> int:
    """Two letters or more, within a word and the spaces around it."""
    last = np.uint64(len(letters) - 1)
    for start in range(last):
        key = extend_key(EMPTY_KEY + _LETTERS, letters[start])
        within_word = True
        # Where a word ends cannot be predicted: every gram is written, and kept by moving on.
        for offset in range(1, LONGEST_LETTER_GRAM):
            letter = letters[min(start + np.uint64(offset), last)]
            keys[np.uint64(count)] = key = extend_key(key, letter)
            count += within_word
            within_word &= letter != BLANK
    return count


@kernel
def _add_syllable_grams(characters: Keys, kinds: NDArray[np.uint8], keys: Keys, count: int) -> int:
    """One character or more, starting at one of Hangul or of a script without spaces."""
    for start in range(len(characters)):
        if kinds[characters[start]] >= HANGUL:
            key = EMPTY_KEY + _SYLLABLES
            for character in characters[start : start + LONGEST_SYLLABLE_GRAM]:
                keys[count] = key = extend_key(key, character)
                count += 1
    return count
