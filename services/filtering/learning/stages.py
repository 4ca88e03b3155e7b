"""The stages in order: boost, weigh, calibrate, read the names, compete."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Progress
from services.filtering.competition import Rivalry
from services.filtering.learning.calibration import BOOSTED_ALONE, blend_prior, calibrate
from services.filtering.learning.features import Features
from services.filtering.learning.naming import weigh_names
from services.filtering.learning.restarts import (
    average,
    boost_topics,
    held_out_scores,
    plan_runs,
    sampling_chances,
)
from services.filtering.learning.rivals import fit_rivalry
from services.filtering.learning.scores import Score, strongest_terms
from services.filtering.learning.weighting import Weigher
from services.filtering.settings import FilterSettings
from services.filtering.tally import PROMINENCE
from services.linear.rows import transpose
from services.numerics.arrays import Floats
from services.numerics.threads import thread_map

MAX_WEIGHTS = 30_000_000
"""For all topics together."""
MAX_RIVALS = 3000
"""Competition keeps a number for every two topics."""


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
    weigher = Weigher(features.linear, len(features.terms.words), folds) if plus else None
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
        svm, bayes = weigher.fit(signs)
        held_out = [svm.held_out, bayes.held_out, boosted]
        coefficients, logits[topic] = calibrate(held_out, signs, blend_prior(signs))
        svm_slope, bayes_slope, slope, intercept = coefficients.tolist()
        weights = svm_slope * svm.weights + bayes_slope * bayes.weights
        strengths = np.abs(weights) * features.mean_values[:, PROMINENCE]
        terms = strongest_terms(strengths, MAX_WEIGHTS // len(topics))
        bias = intercept + svm_slope * svm.bias + bayes_slope * bayes.bias + slope * stumps.bias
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
