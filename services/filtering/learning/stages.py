"""The stages in order: boost, weigh, calibrate, read the names, compete."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Hypothesis, Progress
from services.filtering.competition import Rivalry
from services.filtering.learning.boosting import Stumps
from services.filtering.learning.calibration import BLEND, BOOSTED_ALONE, calibrate
from services.filtering.learning.features import Features
from services.filtering.learning.naming import Naming, weigh_names
from services.filtering.learning.restarts import (
    average,
    boost_topics,
    held_out_scores,
    plan_runs,
    sampling_chances,
)
from services.filtering.learning.rivals import fit_rivalry
from services.filtering.learning.weighting import Weigher
from services.filtering.settings import FilterSettings
from services.filtering.tally import CONDITIONS, PRESENT, PROMINENCE
from services.linear.rows import Floats, Rows, transpose
from services.threads import thread_map

LINEAR_HYPOTHESES = 100
"""So many of a topic's strongest linear weights become rows that an analyst can query."""
MAX_WEIGHTS = 30_000_000
"""For all topics together."""
MAX_RIVALS = 3000
"""Competition keeps a number for every two topics."""
_SLIGHT = 0.005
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


class Learned(NamedTuple):
    scores: list[Score]
    rivalry: Rivalry | None
    logits: Floats
    """(topics, texts): the log-odds of each text while it was held out."""


def learn(
    topics: list[str],
    verdicts: NDArray[np.int8],
    folds: NDArray[np.int8],
    features: Features,
    settings: FilterSettings,
    progress: Progress,
) -> Learned:
    plus = settings.method == "i-adaboost-plus"
    boosting_share = 0.3 if plus else 0.9
    runs = plan_runs(settings)
    members = []
    rows = features.stumps
    chances = sampling_chances(verdicts)
    for stumps in thread_map(
        lambda run: boost_topics(run, rows, folds, verdicts, chances, settings), runs
    ):
        members.append(stumps)
        progress(boosting_share * len(members) / len(runs))
    weigher = Weigher(features.linear, folds) if plus else None
    postings = transpose(rows)
    logits = np.empty(verdicts.shape, dtype=np.float32)

    def learn_topic(topic: int) -> Score:
        signs, own = verdicts[topic], [member[topic] for member in members]
        boosted = held_out_scores(runs, own, postings, folds)
        stumps = average([member for run, member in zip(runs, own, strict=True) if run.kept])
        stumps = stumps._replace(columns=features.stump_features[stumps.columns])
        if weigher is None:
            (slope, intercept), logits[topic] = calibrate([boosted], signs, BOOSTED_ALONE)
            return Score(intercept + slope * stumps.bias, stumps.times(slope))
        svm, margins = weigher.fit(signs)
        (linear, slope, intercept), logits[topic] = calibrate([margins, boosted], signs, BLEND)
        weights = svm.weights * np.float32(linear)
        strengths = np.abs(weights) * features.mean_values[:, PROMINENCE]
        terms = _strongest(strengths, MAX_WEIGHTS // len(topics))
        bias = intercept + slope * stumps.bias + linear * svm.bias
        return Score(bias, stumps.times(slope), terms, weights[terms])

    scores = []
    for score in thread_map(learn_topic, range(len(topics))):
        scores.append(score)
        progress(boosting_share + (0.95 - boosting_share) * len(scores) / len(topics))
    if not plus:
        return Learned(scores, None, logits)
    namings = weigh_names(topics, logits, verdicts, features, settings.language)
    scores = [score._replace(naming=naming) for score, naming in zip(scores, namings, strict=True)]
    competing = settings.compete and 1 < len(topics) <= MAX_RIVALS
    rivalry = fit_rivalry(logits, verdicts, folds, features) if competing else None
    return Learned(scores, rivalry, logits)


def _strongest(strengths: Floats, most: int) -> NDArray[np.uint32]:
    """The terms worth keeping: first the very strongest, and then the rest by number."""
    terms = np.flatnonzero(strengths >= _SLIGHT).astype(np.uint32)
    if len(terms) > most:
        terms = terms[strengths[terms] > np.partition(strengths[terms], -most - 1)[-most - 1]]
    if len(terms) <= LINEAR_HYPOTHESES:
        return terms
    kept = strengths[terms]
    leading = kept >= np.partition(kept, -LINEAR_HYPOTHESES)[-LINEAR_HYPOTHESES]
    return np.concatenate([terms[leading], terms[~leading]])
