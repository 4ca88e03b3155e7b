"""The Gibbs member (eq. 1 to 3): p(w | h) is proportional to exp(sum of its hyperedges' weights).

So that the partition function stays small, one softmax picks the word's class and a second picks
the word within it. A hyperedge's weights for all outcomes lie side by side, from a hashed place.
"""

from typing import NamedTuple

import numpy as np

from services.language_model.engine.exponential import bounded_exp
from services.language_model.engine.hash_table import Keys, Table, extend_all, find
from services.language_model.engine.members import Chain
from services.numerics.arrays import Floats, Ids
from services.numerics.intrinsics import prefetch
from services.numerics.kernels import kernel

CLUSTERING = 200
_STEP = np.float32(0.15)


class Choices(NamedTuple):
    """What one softmax has to choose, for each word of a block."""

    hyperedges: Keys
    """(words, types), with 0 where the hyperedge is too rare to have weights."""
    options: Ids
    chosen: Ids


class Grouping(NamedTuple):
    """For each word: its class, its rank within that class, and the size of that class."""

    classes: Ids
    ranks: Ids
    sizes: Ids


def grouping_of(classes: Ids) -> Grouping:
    sizes = np.bincount(classes)
    ranks = np.argsort(np.argsort(classes, kind="stable")) - (np.cumsum(sizes) - sizes)[classes]
    # Classes are numbered without gaps, so that no probability goes to an empty one.
    numbers = np.cumsum(sizes > 0) - 1
    return Grouping(
        *(array.astype(np.int32) for array in (numbers[classes], ranks, sizes[classes]))
    )


def hyperedge_keys(number: int, hyperedge: Chain, classes: dict[int, Ids], history: Ids) -> Keys:
    """The key of the hyperedge of this type that each history is in."""
    keys = extend_all(np.zeros(history.shape[1], np.uint64), np.full(history.shape[1], number))
    for back, clustering in hyperedge.features:
        extend_all(keys, classes[clustering][history[back]])
    return keys


class Gibbs(NamedTuple):
    hyperedges: list[Chain]
    classes: dict[int, Ids]
    grouping: Grouping
    frequent: Table
    weights: Floats
    """(2, any): of the choice of a class, and of a word within it."""

    def choices(self, history: Ids) -> tuple[Choices, Choices]:
        types = enumerate(self.hyperedges)
        keys = np.column_stack([hyperedge_keys(*edge, self.classes, history) for edge in types])
        is_frequent = find(self.frequent, keys.ravel()).reshape(keys.shape) != 0
        classes, ranks, sizes = (array[history[0]] for array in self.grouping)
        in_class = extend_all(keys.flatten(), classes.repeat(keys.shape[1])).reshape(keys.shape)
        class_count = np.full_like(classes, self.grouping.classes.max() + 1)
        return (
            Choices(keys * is_frequent, class_count, classes),
            Choices(in_class * is_frequent, sizes, ranks),
        )

    def probabilities(self, history: Ids) -> Floats:
        of_class, of_word = map(chances, self.weights, self.choices(history))
        return of_class * of_word


@kernel
def chances(weights: Floats, choices: Choices) -> Floats:
    """The probability of each choice that was made."""
    result = np.empty(len(choices.chosen), np.float32)
    for word, chosen in enumerate(choices.chosen):
        result[word] = _softmax(weights, choices, word)[chosen]
    return result


@kernel(fastmath=True)
def learn(weights: Floats, squares: Floats, choices: Choices) -> None:
    """One step of Adagrad for each choice; `squares` sums each weight's squared gradients."""
    for word, chosen in enumerate(choices.chosen):
        errors = _softmax(weights, choices, word)
        errors[chosen] -= 1
        for key in choices.hyperedges[word]:
            if key:
                own, own_squares = _run(weights, key, len(errors)), _run(squares, key, len(errors))
                for option in range(len(errors)):
                    own_squares[option] += errors[option] * errors[option]
                    own[option] -= _STEP * errors[option] / np.sqrt(own_squares[option])


@kernel(fastmath=True)
def _softmax(weights: Floats, choices: Choices, word: int) -> Floats:
    options = choices.options[word]
    for key in choices.hyperedges[word]:
        if key:
            for option in range(0, min(options, 256), 16):
                prefetch(_run(weights, key, options), option)
    scores = np.zeros(options, np.float32)
    for key in choices.hyperedges[word]:
        if key:
            own = _run(weights, key, options)
            for option in range(options):
                scores[option] += own[option]
    partition = np.float32(0)
    for option in range(options):
        scores[option] = bounded_exp(scores[option])
        partition += scores[option]
    for option in range(options):
        scores[option] /= partition
    return scores


@kernel(inline="always")
def _run(weights: Floats, key: np.uint64, options: int) -> Floats:
    """The weights of one hyperedge."""
    start = np.intp((key >> np.uint64(32)) * np.uint64(len(weights) - options) >> np.uint64(32))
    return weights[start : start + options]
