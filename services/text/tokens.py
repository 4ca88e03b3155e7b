"""Cutting texts into sentences of tokens, for models of word order."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Indices
from services.numerics.kernels import kernel
from services.text.characters import LETTER, SPACE, Codes, character_kinds, pack, spell_spans
from services.text.hashing import EMPTY_KEY, Keys, extend_key
from services.text.normalising import lower_ascii, original_spans, pack_normalised
from services.text.sentences import line_ends, sentence_ends
from services.text.tokenizers import Tokenizer

TOKENS_VERSION = 1
"""Models record this. Raise it with any change that gives a text other tokens."""


class Tokens(NamedTuple):
    """The tokens of a batch of texts, in order. Every sentence ends with the empty token."""

    keys: Keys
    spans: Indices
    """(tokens, 2): start and end in `codes`."""
    sizes: NDArray[np.int32]
    """Bytes of UTF-8, and one more if space parts the token from the one before."""
    offsets: Indices
    """The tokens of text i are `offsets[i]:offsets[i + 1]`."""
    codes: Codes
    """The texts as they were read, end to end."""
    text_offsets: Indices

    def spell(self, positions: Indices | slice) -> list[str]:
        return spell_spans(self.codes, self.spans[positions])


def read_tokens(texts: Sequence[str], tokenizer: Tokenizer) -> Tokens:
    """`standard`: normalised words, and single marks, symbols and characters of unspaced scripts.

    `whitespace`: whatever lies between spaces, as typed, with a sentence on each line.
    """
    if tokenizer == "standard":
        packed = pack_normalised(texts)
        packed = packed._replace(codes=lower_ascii(packed.codes))
        keys, spans, offsets = split_runs(packed.codes, packed.offsets, character_kinds())
        ends = sentence_ends(packed.codes, keys, spans)
    else:
        packed = pack(texts)
        keys, spans, offsets = split_runs(packed.codes, packed.offsets, _spaces_only())
        ends = line_ends(packed.codes, spans, 1)
    wide = (packed.codes >= 0x80).nonzero()[0]
    marked = _with_end_marks(packed.codes, wide, keys, spans, offsets, ends)
    return Tokens(*marked, *packed)


def spans_as_sent(tokens: Tokens, number: int, text: str, tokenizer: Tokenizer) -> Indices:
    """The spans of one text's tokens, in that text as it was before it was read."""
    spans = tokens.spans[tokens.offsets[number] : tokens.offsets[number + 1]]
    spans = spans - tokens.text_offsets[number]
    return original_spans(text, spans) if tokenizer == "standard" else spans


@cache
def _spaces_only() -> NDArray[np.uint8]:
    """Kinds under which all is a letter but spaces, NUL and halves of surrogate pairs."""
    kinds = np.full(sys.maxunicode + 1, LETTER, np.uint8)
    kinds[[0, *(code for code in range(0x3001) if chr(code).isspace())]] = SPACE
    kinds[0xD800:0xE000] = SPACE
    return kinds


@kernel
def split_runs(
    codes: Codes, text_offsets: Indices, kinds: NDArray[np.uint8]
) -> tuple[Keys, Indices, Indices]:
    """Runs of letters, and each other character that is no space."""
    found = np.empty((len(codes) + 1, 3), np.int64)
    offsets = np.zeros_like(text_offsets)
    count = 0
    for text in range(len(text_offsets) - 1):
        key, start = EMPTY_KEY, text_offsets[text]
        for position in range(start, text_offsets[text + 1]):
            code = codes[np.uint64(position)]
            kind = kinds[code]
            # The run so far is always written, and kept by moving on: no branch to mispredict.
            place = np.uint64(count)
            found[place, 0], found[place, 1], found[place, 2] = key, start, position
            count += (kind != LETTER) & (start < position)
            key = extend_key(key, code) if kind == LETTER else EMPTY_KEY
            start = start if kind == LETTER else position + 1
            if (kind != LETTER) & (kind != SPACE):
                found[count, 0] = extend_key(EMPTY_KEY, code)
                found[count, 1], found[count, 2] = position, position + 1
                count += 1
        offsets[text + 1] = count
    return found[:count, 0], found[:count, 1:], offsets


@kernel
def _with_end_marks(
    codes: Codes,
    wide: Indices,
    keys: Keys,
    spans: Indices,
    offsets: Indices,
    ends: NDArray[np.bool_],
) -> tuple[Keys, Indices, NDArray[np.int32], Indices]:
    """The fields of `Tokens`, with an empty token after each sentence and each text.

    `wide` holds the positions of the characters that take more than one byte.
    """
    room = 2 * len(keys)
    new_keys, new_spans = np.empty(room, np.int64), np.empty((room, 2), np.int64)
    sizes, new_offsets = np.empty(room, np.int32), np.zeros_like(offsets)
    count = passed = 0
    for text in range(len(offsets) - 1):
        first, last = offsets[text], offsets[text + 1] - 1
        for token in range(first, last + 1):
            start, end = spans[token, 0], spans[token, 1]
            size = end - start + (token > first and spans[token - 1, 1] < start)
            while passed < len(wide) and wide[passed] < end:
                code = codes[wide[passed]]
                size += (wide[passed] >= start) * (1 + (code >= 0x800) + (code >= 0x10000))
                passed += 1
            new_keys[count], sizes[count] = keys[token], size
            new_spans[count, 0], new_spans[count, 1] = start, end
            count += 1
            if ends[token] or token == last:
                new_keys[count], sizes[count] = EMPTY_KEY, 0
                new_spans[count, 0], new_spans[count, 1] = end, end
                count += 1
        new_offsets[text + 1] = count
    return new_keys[:count], new_spans[:count], sizes[:count], new_offsets
