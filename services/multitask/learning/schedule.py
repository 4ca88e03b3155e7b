"""How long a network learns, and in what steps.

Past some ten thousand texts, more passes only teach it those texts by heart, and larger batches
learn as well for less work.
"""

import math

BATCH_SIZE = 32
LEARNING_RATE = 5e-3
_USUAL_EPOCHS = 12
_LEAST_EPOCHS, _MOST_EPOCHS = 3, 60
_LEAST_STEPS = 600
_MANY_TEXTS = 10_000
_LARGEST_BATCH = 128


def choose_epochs(text_count: int) -> int:
    usual = _USUAL_EPOCHS / math.sqrt(_growth(text_count))
    for_enough_steps = _LEAST_STEPS * BATCH_SIZE / text_count
    return round(min(max(usual, for_enough_steps, _LEAST_EPOCHS), _MOST_EPOCHS))


def choose_steps(text_count: int) -> tuple[int, float]:
    """The size of a batch, and the first learning rate."""
    size = min(round(BATCH_SIZE * _growth(text_count)), _LARGEST_BATCH)
    return size, LEARNING_RATE * math.sqrt(size / BATCH_SIZE)


def _growth(text_count: int) -> float:
    return max(1, text_count / _MANY_TEXTS)
