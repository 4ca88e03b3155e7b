"""What the verdicts so far say about the other texts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.corpus import IRRELEVANT, RELEVANT, UNJUDGED
from services.linear.logistic import Doubles, fit_logistic, sigmoid
from services.linear.rows import Floats, Rows, column_counts, stack_rows
from services.linear.svm import Svm, balanced_costs, fit_svm
from services.selection.index import Indices, take_rows
from services.selection.pool import Pool
from services.selection.settings import Goal

Verdicts = NDArray[np.int8]
"""RELEVANT, IRRELEVANT or UNJUDGED for each text of a pool."""

PRESUMED = 100
_WEIGHT_OF_RELEVANT = 10.0
_SMOOTHING = 30
_RELEVANT_FOR_HALF_TRUST = 50
_LEAST_SLOPE, _USUAL_SLOPE, _MOST_SLOPE = 0.5, 5.0, 6.0


class Learner(NamedTuple):
    svm: Svm
    judged: Indices
    """The judged rows, from the one that pulls most on the weights."""
    intercept: float
    slope: float

    def probabilities(self, margins: Floats) -> Doubles:
        return sigmoid(self.intercept + self.slope * margins)


def learn(pool: Pool, verdicts: Verdicts, query: Rows | None, goal: Goal) -> Learner:
    """Fit the judged texts, the query as a relevant one, and others presumed to be irrelevant."""
    judged = np.flatnonzero(verdicts != UNJUDGED)
    presumes = goal == "find" or IRRELEVANT not in verdicts[judged]
    presumed = _draw_unjudged(pool, verdicts, len(judged)) if presumes else judged[:0]
    rows = take_rows(pool.index.rows, np.concatenate([judged, presumed]))
    signs = np.concatenate([verdicts[judged], np.full(len(presumed), IRRELEVANT, np.int8)])
    if query is not None:
        rows, signs = stack_rows([rows, query]), np.append(signs, np.int8(RELEVANT))
    if goal == "find":
        svm = _fit_for_recall(rows, signs, pool.index.shares)
    else:
        svm = fit_svm(rows, signs, costs=balanced_costs(signs))
    # Less its own pull on the weights, a row's margin is about that of a text never seen.
    held_out = svm.margins(rows) - signs * svm.duals
    curve = _calibrate(held_out[: len(judged)], verdicts[judged] == RELEVANT)
    return Learner(svm, judged[np.argsort(-svm.duals[: len(judged)], kind="stable")], *curve)


def _draw_unjudged(pool: Pool, verdicts: Verdicts, judged: int) -> Indices:
    """Others each round, so that no relevant text is held down for long."""
    places = judged * PRESUMED + np.arange(min(judged + PRESUMED, pool.size))
    drawn = pool.shuffled[places % pool.size]
    unjudged: Indices = drawn[verdicts[drawn] == UNJUDGED]
    return unjudged[:PRESUMED]


def _fit_for_recall(rows: Rows, signs: Verdicts, shares: Floats) -> Svm:
    """Lean on the relevant rows, and on the terms that set them apart from the whole pool.

    A few relevant texts show only one side of a topic, so the fit stays close to their mean at
    first, and is trusted with finer distinctions as they add up.
    """
    relevant = np.flatnonzero(signs == RELEVANT)
    costs = balanced_costs(signs)
    costs[relevant] *= _WEIGHT_OF_RELEVANT
    lifts = (column_counts(rows, relevant) / shares + _SMOOTHING) / (len(relevant) + _SMOOTHING)
    trust = len(relevant) / (len(relevant) + _RELEVANT_FOR_HALF_TRUST)
    variances = np.abs(np.log(lifts)) ** trust
    variances /= variances[rows.columns].sum() / (len(rows.columns) + 1) or 1
    return fit_svm(rows, signs, costs=costs * (trust**2 / costs.mean()), variances=variances)


def _calibrate(margins: Floats, outcomes: NDArray[np.bool_]) -> Doubles:
    """The intercept and slope of a logistic curve.

    It must rise even if the verdicts are noise. Nor may it be steep: that comes from the way
    the judged texts were chosen, and would hide the relevant ones with low margins.
    """
    features = np.stack([np.ones_like(margins), margins])
    slope = fit_logistic(features, outcomes, mean=(0, _USUAL_SLOPE), precision=0.1)[1]
    slope = np.clip(slope, _LEAST_SLOPE, _MOST_SLOPE)
    return fit_logistic(features, outcomes, mean=(0, slope), precision=(0.1, 1e9))
