"""What the verdicts so far say about the other texts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.corpus import IRRELEVANT, RELEVANT, UNJUDGED
from services.linear.logistic import Prior, fit_rising, sigmoid
from services.linear.rows import Rows, column_counts, stack_rows
from services.linear.svm import Svm, balanced_costs, fit_svm
from services.numerics.arrays import Doubles, Flags, Floats, Indices
from services.selection.index import take_rows
from services.selection.pool import Pool
from services.selection.settings import Goal

Verdicts = NDArray[np.int8]
"""RELEVANT, IRRELEVANT or UNJUDGED for each text of a pool."""

PRESUMED = 100
_WEIGHT_OF_RELEVANT = 10.0
_SMOOTHING = 30
_RELEVANT_FOR_HALF_TRUST = 50
_CURVE = Prior((5.0, 0.0), (0.1, 0.1), least_slope=0.5, most_slope=6.0)
"""For a margin and 1. A steeper curve comes from the way the judged texts were chosen, and would
hide the relevant ones with low margins."""
_FREE_CURVE = Prior((5.0, 0.0), (0.01, 0.01), least_slope=0.5)


class Learner(NamedTuple):
    svm: Svm
    judged: Indices
    """The judged rows, from the one that pulls most on the weights."""
    held_out: Floats
    """About the margins that the judged texts would have if they were new."""
    outcomes: Flags
    """Which of those are relevant."""

    def probabilities(self, margins: Floats) -> Doubles:
        return _curve(self.held_out, self.outcomes, _CURVE, margins)

    def least_probabilities(self, margins: Floats) -> Doubles:
        """By a curve that also takes all of these texts for irrelevant, and may be steep."""
        outcomes = np.append(self.outcomes, np.zeros(len(margins), np.bool_))
        return _curve(np.append(self.held_out, margins), outcomes, _FREE_CURVE, margins)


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
    held_out = (svm.margins(rows) - signs * svm.duals)[: len(judged)]
    by_pull = np.argsort(-svm.duals[: len(judged)], kind="stable")
    return Learner(svm, judged[by_pull], held_out, verdicts[judged] == RELEVANT)


def _curve(known: Floats, outcomes: Flags, prior: Prior, margins: Floats) -> Doubles:
    """Fit a logistic curve from the known margins to their outcomes, and read it at `margins`."""
    slope, intercept = fit_rising(np.stack([known, np.ones_like(known)]), outcomes, prior)
    return sigmoid(intercept + slope * margins)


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
