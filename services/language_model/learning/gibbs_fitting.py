"""Fitting the Gibbs member by stochastic gradient steps."""

import numpy as np

from services.artifact import Arrays
from services.language_model.engine.gibbs import (
    CLUSTERING,
    Gibbs,
    grouping_of,
    hyperedge_keys,
    learn,
)
from services.language_model.engine.hash_table import Keys, table_of
from services.language_model.engine.members import Chain
from services.numerics.arrays import Ids
from services.numerics.threads import thread_map

_MIN_COUNT = 10
_BLOCK = 2**15
_MOST_WEIGHTS = 2**23


class GibbsLearner:
    """Keeps Adagrad's state, so that the held-out text can be learned after the gate is fitted."""

    def __init__(self, hyperedges: list[Chain], classes: dict[int, Ids], history: Ids) -> None:
        def frequent(number: int) -> Keys:
            keys = hyperedge_keys(number, hyperedges[number], classes, history)
            keys, counts = np.unique(keys, return_counts=True)
            return np.asarray(keys[counts >= _MIN_COUNT])

        self._keys = np.concatenate(list(thread_map(frequent, range(len(hyperedges)))))
        words = len(classes[CLUSTERING])
        weights = np.zeros((2, words + min(16 * history.shape[1], _MOST_WEIGHTS)), np.float32)
        table = table_of(self._keys, np.ones(len(self._keys)))
        self._gibbs = Gibbs(hyperedges, classes, grouping_of(classes[CLUSTERING]), table, weights)
        self._squares = np.ones_like(weights)

    def learn(self, history: Ids, random: np.random.Generator) -> None:
        """One pass over these histories, in random order."""
        order = random.permutation(history.shape[1])
        for start in range(0, len(order), _BLOCK):
            choices = self._gibbs.choices(history.take(order[start : start + _BLOCK], axis=1))
            softmaxes = zip(self._gibbs.weights, self._squares, choices, strict=True)
            list(thread_map(lambda softmax: learn(*softmax), softmaxes))

    def arrays(self) -> Arrays:
        weights = self._gibbs.weights.astype(np.float16)
        return {"gibbs.hyperedges": self._keys, "gibbs.weights": weights}
