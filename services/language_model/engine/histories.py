"""A stream of word ids, and the words that precede each of them."""

import numpy as np

from services.numerics.arrays import Ids
from services.numerics.kernels import kernel

BOUNDARY = 0
"""Ends every sentence of a stream. In a history it stands for all that is before the sentence."""
UNKNOWN = 1
FIRST_WORD = 2

MAX_ORDER = 6
TOPIC = MAX_ORDER
"""The row of the histories that holds a topic's number, counted from 1."""


@kernel
def histories(stream: Ids, start: int, stop: int) -> Ids:
    """A column for each word of stream[start:stop]: in row d, the word d places before it."""
    history = np.zeros((TOPIC + 1, stop - start), np.int32)
    for back in range(MAX_ORDER):
        first = max(0, back - start)
        words, row, nearer = (
            stream[start + first - back :],
            history[back, first:],
            history[back - 1, first:],
        )
        for column in range(len(row)):
            in_sentence = (back <= 1) | (nearer[column] != BOUNDARY)
            row[column] = words[column] * in_sentence
    return history
