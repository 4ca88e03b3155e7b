"""A model in the form that scores: from a stream of word ids to the log-probability of each."""

import numpy as np

from services.artifact import Tables, within
from services.language_model.engine.gate import Gate, gated
from services.language_model.engine.gibbs import Gibbs, Grouping
from services.language_model.engine.hash_table import Table
from services.language_model.engine.histories import TOPIC, histories
from services.language_model.engine.levels import Evidence, Levels, Lexicon, look_up, plan_of
from services.language_model.engine.mixing import averaged, backed_off, interpolated
from services.language_model.engine.model import read_layout
from services.numerics.arrays import Doubles, Ids

_FIXED_MIXINGS = {"interpolation": interpolated, "back-off": backed_off, "uniform": averaged}
_CELLS_IN_CACHE = 2**15


class Predictor:
    def __init__(self, tables: Tables) -> None:
        self.layout = layout = read_layout(tables.header)
        arrays = tables.arrays
        plan = plan_of(layout.chains, layout.clusterings)
        self._levels = Levels(plan, **within("levels", arrays))
        self._lexicon = Lexicon(**within("lexicon", arrays))
        self._gate = Gate(**within("gate", arrays)) if layout.mixing == "gate" else None
        self._block = _CELLS_IN_CACHE // (len(plan) + 1)
        self._gibbs = None
        if layout.hyperedges:
            self._gibbs = Gibbs(
                layout.hyperedges,
                dict(zip(layout.clusterings, self._lexicon.classes, strict=True)),
                Grouping(**within("grouping", arrays)),
                Table(**within("frequent", arrays)),
                arrays["gibbs.weights"],
            )

    def log_probabilities(self, stream: Ids, topics: Ids | None = None) -> Doubles:
        """`topics` has a topic's number for each word, for a model that reads it."""
        probabilities = np.empty(len(stream))
        for start in range(0, len(stream), self._block):
            stop = min(start + self._block, len(stream))
            history = histories(stream, start, stop)
            if topics is not None:
                history[TOPIC] = topics[start:stop]
            probabilities[start:stop] = self.probabilities(history)
        return np.log(probabilities, out=probabilities)

    def probabilities(self, history: Ids) -> Doubles:
        evidence = self.evidence(history)
        if self._gate is None:
            return _FIXED_MIXINGS[self.layout.mixing](evidence)
        return gated(self._gate, evidence, history)

    def evidence(self, history: Ids) -> Evidence:
        evidence = look_up(self._levels, self._lexicon, history)
        if self._gibbs is None:
            return evidence
        # Like the unigram, the Gibbs member is a whole distribution: it has no rest and no size.
        shares = self._gibbs.probabilities(history)
        last = shares, np.zeros_like(shares), np.zeros_like(shares)
        return Evidence(*map(np.vstack, zip(evidence, last, strict=True)))
