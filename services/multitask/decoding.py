"""From each task's scores to labels that agree with each other, and their probabilities.

A combination of labels, one for each task, has the weight exp(sum of their scores + bonus), where
only combinations seen in training have a bonus. So a sum over all combinations, however many, is a
product over the tasks plus one correction for each combination seen.
"""

from typing import NamedTuple

import numpy as np

from services.numerics.arrays import Doubles, Floats, Indices
from services.numerics.kernels import kernel
from services.numerics.softmax import normalise


class Combinations(NamedTuple):
    """The combinations seen in training, commonest first."""

    columns: Indices
    """(combinations, tasks)"""
    surpluses: Doubles
    """exp(bonus) - 1, and never negative."""
    preferences: Doubles
    """What takes the place of the bonus when labels are chosen."""


@kernel
def choose_labels(scores: Floats, starts: Indices, seen: Combinations) -> Indices:
    """(texts, tasks): the columns of the best seen combination, or else of each task's best.

    A tie goes to the commoner combination, and within a task to the first class.
    """
    tasks = len(starts) - 1
    chosen = np.empty((len(scores), tasks), np.int64)
    for text, row in enumerate(scores):
        alone = 0.0
        for task in range(tasks):
            best = starts[task]
            for column in range(starts[task], starts[task + 1]):
                best = column if row[column] > row[best] else best
            chosen[text, task] = best
            alone += row[best]
        winner, highest = 0, -np.inf
        for combination in range(len(seen.columns)):
            total = 0.0
            for task in range(tasks):
                total += row[seen.columns[combination, task]]
            if total == alone:  # Each task's best was seen, and must compete as such.
                alone = -np.inf
            if total + seen.preferences[combination] > highest:
                winner, highest = combination, total + seen.preferences[combination]
        if highest >= alone:
            for task in range(tasks):
                chosen[text, task] = seen.columns[winner, task]
    return chosen


@kernel
def marginalise(
    scores: Floats, starts: Indices, seen: Combinations
) -> tuple[Doubles, float, Doubles]:
    """Each class's probability for each text.

    Calibration also needs two sums over the texts: of the log of all combinations' weight, and of
    each seen combination's probability.
    """
    tasks = len(starts) - 1
    probabilities = np.empty(scores.shape, np.float64)
    independent = np.empty(len(seen.columns), np.float64)
    expected = np.zeros(len(seen.columns), np.float64)
    log_weight = 0.0
    for text, row in enumerate(scores):
        shares = probabilities[text]
        for column, score in enumerate(row):
            shares[column] = score
        for task in range(tasks):
            log_weight += normalise(shares[starts[task] : starts[task + 1]])

        total = 1.0
        for combination in range(len(seen.columns)):
            independent[combination] = 1
            for task in range(tasks):
                independent[combination] *= shares[seen.columns[combination, task]]
            total += independent[combination] * seen.surpluses[combination]
        for combination, surplus in enumerate(seen.surpluses):
            expected[combination] += independent[combination] * (1 + surplus) / total
            for task in range(tasks):
                shares[seen.columns[combination, task]] += independent[combination] * surplus
        for column in range(len(shares)):
            shares[column] = min(shares[column] / total, 1.0)
        log_weight += np.log(total)
    return probabilities, log_weight, expected
