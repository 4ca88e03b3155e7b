"""Finding and keying plain ASCII words many characters at a time, without a branch for each."""

import secrets

import numpy as np
from numpy.typing import NDArray

from services.numerics.intrinsics import eight_bytes, lowest_bit, nonzero_bits
from services.numerics.kernels import kernel
from services.text.characters import Codes
from services.text.hashing import join_keys, scramble

Letters = NDArray[np.uint8]
"""A byte for each code point: a small ASCII letter or a digit, 0 between words, or SPECIAL."""

SPECIAL = 0x80
"""Anything beyond ASCII, and its one symbol, the dollar sign."""
SALT = secrets.randbits(63)
"""Or anyone could make a word with another's key, and so change its stem in the shared cache."""
_LOWER_CASE = 0x20
"""The bit that makes an ASCII letter small. Digits have it already."""
_BLOCK = 64
_LONGEST_KEYED = 16
_ANY_SPECIAL = np.full(8, SPECIAL, np.uint8).view(np.int64)[0]
_OPENINGS = (np.tri(_LONGEST_KEYED + 1, _LONGEST_KEYED, -1, np.uint8) * 0xFF).view(np.int64)
"""Row n masks the first n of 16 bytes."""


@kernel
def fold_ascii(codes: Codes) -> Letters:
    """Padded with zeros, so that a block can be read from any position."""
    letters = np.zeros(len(codes) + _BLOCK, np.uint8)
    for position in range(len(codes)):
        code = np.uint8(min(codes[position], np.uint32(SPECIAL)))
        small = np.uint8(code | _LOWER_CASE)
        is_letter = np.uint8(small - ord("a")) < 26
        is_digit = np.uint8(code - ord("0")) < 10
        other = np.uint8(SPECIAL if code == ord("$") else code & SPECIAL)
        letters[position] = small if is_letter | is_digit else other
    return letters


@kernel
def count_special(letters: Letters) -> int:
    count = 0
    for position in range(len(letters)):
        count += letters[position] == SPECIAL
    return count


@kernel
def find_runs(letters: Letters) -> NDArray[np.int64]:
    """The start and end of each run of bytes that are not 0, and then a start past them all."""
    edges = np.empty(len(letters), np.int64)
    count = last_is_inside = 0
    for block in range(0, len(letters) - _BLOCK, _BLOCK):
        inside = nonzero_bits(letters, block)
        changes = np.uint64(inside ^ (inside << 1 | last_is_inside))
        last_is_inside = int(inside < 0)
        while changes:
            edges[np.uint64(count)] = block + lowest_bit(changes)
            count += 1
            changes &= changes - np.uint64(1)
    edges[count] = len(letters)
    return edges[: count + 1]


@kernel
def ascii_key(letters: Letters, start: int, end: int, salt: int) -> int:
    """The key of an ASCII word of up to 16 letters, or 0 for anything else."""
    length = np.uint64(min(end - start, _LONGEST_KEYED))
    opening = eight_bytes(letters, start) & _OPENINGS[length, 0]
    rest = eight_bytes(letters, start + 8) & _OPENINGS[length, 1]
    if end - start > _LONGEST_KEYED or (opening | rest) & _ANY_SPECIAL:
        return 0
    return join_keys(scramble(opening ^ salt), rest)
