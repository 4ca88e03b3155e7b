"""Word classes by the exchange algorithm (Kneser and Ney, 1993).

Each word in turn moves to the class under which a class bigram finds the text most likely:
sum over pairs of classes of f(n(c, d)), less twice the sum over classes of f(n(c)), f(n) = n log n.
"""

from typing import NamedTuple

import numpy as np

from services.language_model.engine.histories import BOUNDARY, FIRST_WORD, UNKNOWN
from services.numerics.arrays import Doubles, Ids, Indices
from services.numerics.kernels import kernel

_TABULATED = 2**16


class Neighbours(NamedTuple):
    """Word w has the neighbours words[starts[w]:starts[w + 1]], each so many times."""

    starts: Indices
    words: Ids
    counts: Ids


class Bigrams(NamedTuple):
    following: Neighbours
    preceding: Neighbours
    word_counts: Indices


def count_bigrams(stream: Ids, words: int) -> Bigrams:
    before = np.roll(stream, 1)
    differ = before != stream  # A word beside itself would move along with its neighbour.
    left, right = before[differ], stream[differ]
    word_counts = np.bincount(stream, minlength=words)
    return Bigrams(_neighbours(left, right, words), _neighbours(right, left, words), word_counts)


def random_classes(words: int, size: int, random: np.random.Generator) -> Ids:
    """Classes 1 to `size`; the boundary alone is in class 0."""
    classes = random.integers(1, size + 1, words, np.int32)
    classes[BOUNDARY] = 0
    return classes


def improved(classes: Ids, size: int, bigrams: Bigrams, passes: int) -> Ids:
    counts = bigrams.word_counts
    words = FIRST_WORD + np.argsort(-counts[FIRST_WORD:], kind="stable")
    words = words[counts[words] > 0]
    numbers = np.arange(_TABULATED)
    classes = classes.copy()
    _exchange(classes, size + 1, bigrams, np.tile(words, passes), numbers * np.log(numbers.clip(1)))
    # Words that the text lacks behave most like its rarest ones.
    rarest = words[counts[words] == counts[words[-1]]]
    classes[counts == 0] = classes[UNKNOWN] = np.bincount(classes[rarest]).argmax()
    return classes


def _neighbours(words: Ids, beside: Ids, word_count: int) -> Neighbours:
    pairs, counts = np.unique(words.astype(np.int64) << 32 | beside, return_counts=True)
    starts = np.searchsorted(pairs >> 32, np.arange(word_count + 1))
    return Neighbours(starts, pairs.astype(np.int32), counts.astype(np.int32))


@kernel
def _exchange(classes: Ids, size: int, bigrams: Bigrams, visits: Indices, table: Doubles) -> None:
    pairs, totals = _count_classes(classes, size, bigrams)
    beside, gains = np.zeros((2, size), np.int32), np.zeros(size)
    for word in visits:
        beside.fill(0)
        for side, neighbours in enumerate((bigrams.following, bigrams.preceding)):
            for entry in range(neighbours.starts[word], neighbours.starts[word + 1]):
                beside[side, classes[neighbours.words[entry]]] += neighbours.counts[entry]
        count = bigrams.word_counts[word]
        _add(pairs, beside, classes[word], -1)
        totals[classes[word]] -= count
        classes[word] = best_class(pairs, totals, beside, count, table, gains)
        _add(pairs, beside, classes[word], 1)
        totals[classes[word]] += count


@kernel
def _count_classes(classes: Ids, size: int, bigrams: Bigrams) -> tuple[Ids, Indices]:
    """n(c, d) as pairs[0, d, c] and pairs[1, c, d], so that candidates lie in a row; and n(c)."""
    pairs, totals = np.zeros((2, size, size), np.int32), np.zeros(size, np.int64)
    following = bigrams.following
    for word, own in enumerate(classes):
        totals[own] += bigrams.word_counts[word]
        for entry in range(following.starts[word], following.starts[word + 1]):
            other = classes[following.words[entry]]
            pairs[0, other, own] += following.counts[entry]
            pairs[1, own, other] += following.counts[entry]
    return pairs, totals


@kernel
def best_class(
    pairs: Ids, totals: Indices, beside: Ids, count: int, table: Doubles, gains: Doubles
) -> int:
    """Where a word gains most, with `beside` its neighbours by side and class. Never class 0."""
    size = len(totals)
    for candidate in range(size):
        gains[candidate] = -2 * _growth(totals[candidate], count, table)
    for side in range(2):
        for other in range(size):
            added = beside[side, other]
            if added:
                for candidate in range(size):
                    gains[candidate] += _growth(pairs[side, other, candidate], added, table)
    best = 1
    for candidate in range(2, size):
        best = candidate if gains[candidate] > gains[best] else best
    return best


@kernel
def _add(pairs: Ids, beside: Ids, own: int, sign: int) -> None:
    """Put a word's bigrams into those of a class, or take them out."""
    for side in range(2):
        for other in range(beside.shape[1]):
            count = sign * beside[side, other]
            if count:
                pairs[side, other, own] += count
                pairs[1 - side, own, other] += count


@kernel(inline="always")
def _growth(count: int, added: int, table: Doubles) -> float:
    """f(count + added) - f(count)."""
    total = count + added
    if total < _TABULATED:
        return float(table[np.uint32(total)] - table[np.uint32(count)])
    return float(total * np.log(total) - count * np.log(max(count, 1)))
