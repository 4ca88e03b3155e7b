"""Finding the tokens after which a sentence ends. Letter case plays no part."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Flags, Indices
from services.numerics.kernels import kernel
from services.text.characters import HANGUL, LETTER, Codes, character_kinds
from services.text.hashing import MISSING, Keys, KeyTable, find, id_table, word_keys

_STOPS = ". ! ? 。 । ॥ ؟ ۔ ։ ። ။ ។".split()  # noqa: SIM905
_CLOSERS = "\" ' ) ] ” ’ » 」 』".split()  # noqa: SIM905
_ABBREVIATIONS = (  # noqa: SIM905
    "mr mrs ms dr prof st jr sr vs inc corp ltd co fig vol approx dept gen gov sen rep mt "
    "jan feb aug sept oct nov dec"
).split()
_FIRST_CLOSER = len(_STOPS)
_FIRST_ABBREVIATION = _FIRST_CLOSER + len(_CLOSERS)
_FULL_STOP = _STOPS.index(".")
_IDEOGRAPHIC_STOP = _STOPS.index("。")


@kernel
def line_ends(codes: Codes, spans: Indices, breaks: int) -> Flags:
    """The tokens that so many line breaks part from the next."""
    ends = np.zeros(len(spans), np.bool_)
    for token in range(len(spans) - 1):
        found = 0
        position = spans[token, 1]
        while position < spans[token + 1, 0]:
            found += codes[np.uint64(position)] == ord("\n")
            position += 1
        ends[token] = found >= breaks
    return ends


def sentence_ends(codes: Codes, keys: Keys, spans: Indices) -> Flags:
    """At a blank line, and after a stop with whatever quotes and brackets close on it."""
    ends = line_ends(codes, spans, 2)
    _mark_stops(codes, keys, spans, character_kinds(), _signs(), ends)
    return ends


@cache
def _signs() -> KeyTable:
    return id_table(word_keys(_STOPS + _CLOSERS + _ABBREVIATIONS))


@kernel
def _mark_stops(
    codes: Codes, keys: Keys, spans: Indices, kinds: NDArray[np.uint8], signs: KeyTable, ends: Flags
) -> None:
    for token in range(len(keys) - 1):
        if kinds[codes[spans[token, 0]]] == LETTER:
            continue
        sign = find(signs, keys[token])
        if not 0 <= sign < _FIRST_CLOSER:
            continue
        if sign == _FULL_STOP and token > 0 and spans[token - 1, 1] == spans[token, 0]:
            before = codes[spans[token - 1, 0]]
            is_alone = spans[token - 1, 1] - spans[token - 1, 0] == 1
            is_initial = is_alone and kinds[before] == LETTER and before > ord("9")
            if is_initial or find(signs, keys[token - 1]) >= _FIRST_ABBREVIATION:
                continue
        for last in range(token, len(keys) - 1):
            touches = spans[last, 1] == spans[last + 1, 0]
            following = find(signs, keys[last + 1]) if touches else MISSING
            if not _FIRST_CLOSER <= following < _FIRST_ABBREVIATION:
                # A stop within "3.5" or "?!" ends nothing, but some scripts put no space after one.
                needs_space = (
                    sign != _IDEOGRAPHIC_STOP and kinds[codes[spans[last + 1, 0]]] < HANGUL
                )
                ends[last] |= not (touches and needs_space)
                break
