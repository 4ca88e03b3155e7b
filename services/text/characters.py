"""Texts as arrays of code points, and what kind of character each code point is."""

import sys
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.numerics.kernels import kernel

Codes = NDArray[np.uint32]

SPACE, PUNCTUATION, LETTER, SYMBOL, HANGUL, UNSPACED = range(6)
"""LETTER includes digits and marks. SYMBOL is a currency sign, an emoji or the like."""

_KIND_OF_CATEGORY = {"L": LETTER, "M": LETTER, "N": LETTER, "P": PUNCTUATION, "S": PUNCTUATION}
_SYMBOL_CATEGORIES = ("Sc", "So")
_SCRIPTS = (
    (0x0E00, 0x0EFF, UNSPACED),  # Thai, Lao
    (0x0F00, 0x109F, UNSPACED),  # Tibetan, Myanmar
    (0x1100, 0x11FF, HANGUL),  # Jamo
    (0x1780, 0x17FF, UNSPACED),  # Khmer
    (0x3005, 0x312F, UNSPACED),  # Kana, Bopomofo
    (0x3130, 0x318F, HANGUL),  # Compatibility jamo
    (0x31A0, 0x9FFF, UNSPACED),  # Han
    (0xAC00, 0xD7FF, HANGUL),  # Syllables
    (0xF900, 0xFAFF, UNSPACED),  # Compatibility Han
    (0xFE00, 0xFE0F, SPACE),  # Variation selectors only choose a glyph.
)
_RARE_HAN = slice(0x20000, 0x40000)


class Packed(NamedTuple):
    """A batch of texts end to end, each followed by a line break."""

    codes: Codes
    """Read-only."""
    offsets: NDArray[np.int64]
    """Text i, with its line break, is `codes[offsets[i]:offsets[i + 1]]`."""


def pack(texts: Sequence[str]) -> Packed:
    text = "\n".join([*texts, ""])
    codes = np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32, offset=4)
    offsets = np.array([0, *accumulate([len(text) + 1 for text in texts])], dtype=np.int64)
    return Packed(codes, offsets)


def spell_spans(codes: Codes, spans: NDArray[np.int64]) -> list[str]:
    """The text of each (start, end), in which there is no line break."""
    return str(_as_lines(codes, spans).data, "utf-32-le").split("\n")[:-1]


@kernel
def _as_lines(codes: Codes, spans: NDArray[np.int64]) -> Codes:
    size = len(spans)
    for span in range(len(spans)):
        size += spans[span, 1] - spans[span, 0]
    lines = np.full(size, ord("\n"), np.uint32)
    place = 0
    for span in range(len(spans)):
        for position in range(spans[span, 0], spans[span, 1]):
            lines[place] = codes[position]
            place += 1
        place += 1
    return lines


@cache
def character_kinds() -> NDArray[np.uint8]:
    """The kind of every code point. Controls, surrogates and the unassigned are SPACE."""
    categories = list(map(unicodedata.category, map(chr, range(_RARE_HAN.start))))
    kind_of = {name: _KIND_OF_CATEGORY.get(name[0], SPACE) for name in set(categories)}
    kind_of |= dict.fromkeys(_SYMBOL_CATEGORIES, SYMBOL)
    kinds = np.zeros(sys.maxunicode + 1, dtype=np.uint8)
    kinds[: _RARE_HAN.start] = list(map(kind_of.__getitem__, categories))
    kinds[_RARE_HAN] = UNSPACED
    for first, last, kind in _SCRIPTS:
        script = kinds[first : last + 1]
        script[script == LETTER] = kind
    return kinds
