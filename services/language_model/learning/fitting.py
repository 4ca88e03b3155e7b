"""Fitting a model to a stream of word ids."""

import numpy as np

from services.artifact import Arrays, Progress, prefixed
from services.language_model.engine.compiling import compile_model
from services.language_model.engine.histories import histories
from services.language_model.engine.members import WORDS, Chain
from services.language_model.engine.model import Layout, Model, tree_arrays
from services.language_model.engine.predictor import Predictor
from services.language_model.engine.trees import narrowed
from services.language_model.learning.classes import count_bigrams, improved, random_classes
from services.language_model.learning.counting import count_tree
from services.language_model.learning.gate_fitting import fit_gate, untrained_gate
from services.language_model.learning.gibbs_fitting import GibbsLearner
from services.numerics.arrays import Doubles, Flags, Ids
from services.numerics.threads import thread_map

_EXCHANGE_PASSES = 4

Classes = dict[int, Ids]


def counted(layout: Layout, history: Ids, classes: Classes, expects_unknown: bool = True) -> Model:
    """The counts of every chain: all there is to a model that has no gate.

    New words are expected as often as words have been seen just once (Good-Turing).
    """

    def seen_through(clustering: int, words: Ids) -> Ids:
        return words if clustering == WORDS else classes[clustering][words]

    def count(numbered: tuple[int, Chain]) -> Arrays:
        number, chain = numbered
        columns = [seen_through(chain.predicts, history[0])]
        columns += [seen_through(clustering, history[back]) for back, clustering in chain.features]
        return tree_arrays(number, count_tree(columns))

    word_counts = np.bincount(history[0], minlength=layout.symbols)
    unknown_count = np.count_nonzero(word_counts == 1) if expects_unknown else 0
    arrays: Arrays = {"unknown_count": narrowed(np.array([unknown_count]))}
    for tree in thread_map(count, enumerate(layout.chains)):
        arrays |= tree
    if sizes := layout.clusterings[1:]:
        arrays["word_counts"] = narrowed(word_counts)
        arrays |= {f"classes{size}": narrowed(classes[size]) for size in sizes}
    return Model(layout, arrays)


class Fitter:
    """Fits a model in two steps: to most of the text, to be tried on the rest; then to all."""

    def __init__(self, layout: Layout, expects_unknown: bool, seed: int) -> None:
        self._layout = layout
        self._expects_unknown = expects_unknown
        self._random = np.random.default_rng(seed)
        self._classes = {WORDS: np.arange(layout.symbols, dtype=np.int32)}
        self._gibbs: GibbsLearner | None = None
        self._gate: Arrays = {}
        if layout.mixing == "gate":
            self._gate = prefixed("gate", untrained_gate(layout.members, self._random)._asdict())

    def rehearse(
        self, stream: Ids, held_out: Ids, is_typical: Flags, progress: Progress
    ) -> Doubles:
        """Fit to the stream, and the gate to the typical held-out words; score all of those."""
        tables = compile_model(self.fit(stream, progress))
        if self._gate and is_typical.any():
            history = histories(held_out, 0, len(held_out)).compress(is_typical, axis=1)
            gate = fit_gate(Predictor(tables).evidence(history), history, self._random)
            self._gate = prefixed("gate", gate._asdict())
            tables.arrays.update(self._gate)
        return Predictor(tables).log_probabilities(held_out)

    def fit(self, stream: Ids, progress: Progress) -> Model:
        """A second call starts from the classes and weights of the first."""
        if self._gibbs is None:  # Its weights are tied to the classes that it began with.
            self._cluster(stream)
        progress(0.3)
        history = histories(stream, 0, len(stream))
        model = counted(self._layout, history, self._classes, self._expects_unknown)
        progress(0.7)
        if hyperedges := self._layout.hyperedges:
            self._gibbs = self._gibbs or GibbsLearner(hyperedges, self._classes, history)
            self._gibbs.learn(history, self._random)
            model.arrays.update(self._gibbs.arrays())
        model.arrays.update(self._gate)
        return model

    def _cluster(self, stream: Ids) -> None:
        sizes = self._layout.clusterings[:0:-1]  # The slowest first.
        if not sizes:
            return
        words = self._layout.symbols
        passes = 1
        if len(self._classes) == 1:
            self._classes |= {size: random_classes(words, size, self._random) for size in sizes}
            passes = _EXCHANGE_PASSES
        bigrams = count_bigrams(stream, words)
        found = thread_map(lambda size: improved(self._classes[size], size, bigrams, passes), sizes)
        self._classes |= dict(zip(sizes, found, strict=True))
