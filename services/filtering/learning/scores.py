"""What was learned for one topic, and its parts as an artifact keeps them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Hypothesis
from services.filtering.learning.boosting import Stumps
from services.filtering.learning.features import Features
from services.filtering.learning.naming import Naming
from services.filtering.tally import CONDITIONS, PRESENT, PROMINENCE
from services.linear.rows import Rows
from services.numerics.arrays import Floats

LINEAR_HYPOTHESES = 100
"""So many of a topic's strongest linear weights become rows that an analyst can query."""
_SLIGHT = 0.02
"""A weight that adds less than this to the log-odds of a text with its term is dropped."""

_NO_TERMS = np.empty(0, dtype=np.uint32)


class Score(NamedTuple):
    """A topic's log-odds before competition."""

    bias: float
    stumps: Stumps
    """Its columns are features, and its bias is in `bias`."""
    terms: NDArray[np.uint32] = _NO_TERMS
    """Those with a linear weight. The first LINEAR_HYPOTHESES are the strongest."""
    weights: Floats = np.empty(0, dtype=np.float32)
    naming: Naming = Naming(1.0, 0.0, _NO_TERMS.astype(np.int32), 0.0)

    def hypotheses(self, topic: str, features: Features) -> Iterator[Hypothesis]:
        spell, naming = features.terms.spell, self.naming
        confidences = (self.stumps.confidences * naming.slope).tolist()
        for feature, confidence in zip(self.stumps.columns.tolist(), confidences, strict=True):
            term, condition = divmod(feature, len(CONDITIONS))
            yield Hypothesis(topic, spell(term), CONDITIONS[condition], "boosted", confidence)
        weights = (self.weights[:LINEAR_HYPOTHESES] * naming.slope).tolist()
        for term, weight in zip(self.terms[:LINEAR_HYPOTHESES].tolist(), weights, strict=True):
            yield Hypothesis(topic, spell(term), CONDITIONS[PROMINENCE], "linear", weight)
        for term in naming.terms.tolist():
            yield Hypothesis(topic, spell(term), CONDITIONS[PRESENT], "name", naming.confidence)

    def tail(self, width: int) -> Rows:
        """The linear weights that are not hypotheses, as one row."""
        weights = self.weights[LINEAR_HYPOTHESES:] * self.naming.slope
        return Rows.single(self.terms[LINEAR_HYPOTHESES:], weights, width)

    @property
    def intercept(self) -> float:
        return self.bias * self.naming.slope + self.naming.shift


def strongest_terms(strengths: Floats, most: int) -> NDArray[np.uint32]:
    """The terms worth keeping: first the very strongest, and then the rest by number."""
    terms = np.flatnonzero(strengths >= _SLIGHT).astype(np.uint32)
    if len(terms) > most:
        terms = terms[strengths[terms] > np.partition(strengths[terms], -most - 1)[-most - 1]]
    if len(terms) <= LINEAR_HYPOTHESES:
        return terms
    kept = strengths[terms]
    leading = kept >= np.partition(kept, -LINEAR_HYPOTHESES)[-LINEAR_HYPOTHESES]
    return np.concatenate([terms[leading], terms[~leading]])
