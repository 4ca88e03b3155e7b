"""One spelling for what reads alike, and the way back to the text as it was sent."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from services.numerics.kernels import kernel
from services.text.characters import Codes, Packed, pack

_SOFT_HYPHEN = "\xad"
_STRETCH = re.compile(r"[\x00-\x7f]?[^\x00-\x7f]+")
_LONGEST_GAP = 24
"""So much ASCII between two stretches costs less to normalise than a call of its own."""


def normalise(text: str) -> str:
    """NFKC and case folding."""
    return unicodedata.normalize("NFKC", text.replace(_SOFT_HYPHEN, "")).casefold()


def pack_normalised(texts: Sequence[str]) -> Packed:
    """The texts as `normalise` has them, except that ASCII letters may keep their case.

    Normalising takes longer than scoring, and one curly quote is enough to need it. Nothing
    attaches to what is before an ASCII character, so only the stretches beyond ASCII get it.
    """
    packed = pack(texts)
    if all(map(str.isascii, texts)):
        return packed
    stretches = _find_stretches(packed, np.flatnonzero(packed.codes >= 0x80))
    pieces = pack([normalise(texts[text][start:end]) for text, start, end in stretches.tolist()])
    codes, offsets = _splice(packed, stretches, pieces)
    codes.flags.writeable = False
    return Packed(codes, offsets)


def lower_ascii(codes: Codes) -> Codes:
    lowered = _lowered(codes)
    lowered.flags.writeable = False
    return lowered


@kernel
def _lowered(codes: Codes) -> Codes:
    lowered = np.empty(len(codes), np.uint32)
    for position in range(len(codes)):
        is_capital = np.uint32(codes[position] - ord("A")) < 26
        lowered[position] = codes[position] | 0x20 if is_capital else codes[position]
    return lowered


@kernel
def _find_stretches(packed: Packed, wide: NDArray[np.int64]) -> NDArray[np.int64]:
    """(text, start, end) around the `wide` positions, from the character that may bear a mark."""
    stretches = np.empty((len(wide), 3), np.int64)
    count = text = 0
    for position in wide:
        while position >= packed.offsets[text + 1]:
            text += 1
        place = position - packed.offsets[text]
        last = count - 1
        if last < 0 or stretches[last, 0] < text or place - stretches[last, 2] > _LONGEST_GAP:
            stretches[count, 0], stretches[count, 1] = text, max(place - 1, 0)
            count += 1
        stretches[count - 1, 2] = place + 1
    return stretches[:count]


@kernel
def _splice(
    packed: Packed, stretches: NDArray[np.int64], pieces: Packed
) -> tuple[Codes, NDArray[np.int64]]:
    """The codes and offsets of the texts, with a piece in the place of each stretch."""
    codes = np.empty(len(packed.codes) + len(pieces.codes), np.uint32)
    offsets = np.zeros_like(packed.offsets)
    size = stretch = 0
    for text in range(len(offsets) - 1):
        first = done = packed.offsets[text]
        while stretch < len(stretches) and stretches[stretch, 0] == text:
            size = _copy(packed.codes, done, first + stretches[stretch, 1], codes, size)
            start, end = pieces.offsets[stretch], pieces.offsets[stretch + 1] - 1
            size = _copy(pieces.codes, start, end, codes, size)
            done = first + stretches[stretch, 2]
            stretch += 1
        offsets[text + 1] = size = _copy(packed.codes, done, packed.offsets[text + 1], codes, size)
    return codes[:size], offsets


@kernel
def _copy(source: Codes, start: int, end: int, target: Codes, size: int) -> int:
    for step in range(end - start):
        target[np.uint64(size + step)] = source[np.uint64(start + step)]
    return size + end - start


def original_spans(text: str, spans: NDArray[np.int64]) -> NDArray[np.int64]:
    """Carry (start, end) rows from `normalise(text)` back to `text`."""
    if text.isascii() or _keeps_positions(text):
        return spans
    is_bound = np.ones(len(text) + 1, dtype=np.bool_)
    normal_lengths = np.ones(len(text), dtype=np.int64)
    for stretch in _STRETCH.finditer(text):
        if not _keeps_positions(stretch[0]):
            starts = [stretch.start() + start for start in _cluster_starts(stretch[0])]
            for start, end in pairwise([*starts, stretch.end()]):
                is_bound[start + 1 : end] = False
                normal_lengths[start] = len(normalise(text[start:end]))
    bounds = np.flatnonzero(is_bound)
    normal_ends = normal_lengths[bounds[:-1]].cumsum()
    first = np.searchsorted(normal_ends, spans[:, 0], side="right")
    last = np.searchsorted(normal_ends, spans[:, 1], side="left")
    return bounds.take(np.column_stack([first, last + 1]), mode="clip")


def _keeps_positions(text: str) -> bool:
    unchanged = _SOFT_HYPHEN not in text and unicodedata.is_normalized("NFKC", text)
    return unchanged and len(text.casefold()) == len(text)


def _cluster_starts(text: str) -> Iterator[int]:
    """Where the text can be cut so that its pieces normalise as they do in the whole."""
    start = 0
    yield start
    for position, character in enumerate(text[1:], 1):
        if not _attaches(character, text[start:position]):
            start = position
            yield start


def _attaches(character: str, cluster: str) -> bool:
    alone = normalise(character)
    if not alone or unicodedata.combining(unicodedata.normalize("NFKD", character)[0]):
        return True
    return normalise(cluster + character) != normalise(cluster) + alone
