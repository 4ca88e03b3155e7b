"""Fitting the blend to held-out scores, by the likelihood of the labels that were given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from services.multitask.blending import Blend, Frequencies, JointModel
from services.multitask.decoding import marginalise
from services.multitask.labels import UNLABELLED, Labels
from services.numerics.arrays import Doubles, Floats, Indices

_MOST_SCORES = 2**19
"""Of each fold. That is plenty to fit a few numbers."""


class Prior(NamedTuple):
    """What is believed of a weight before any data, so that a handful of texts cannot mislead."""

    mean: float
    precision: float
    lowest: float
    highest: float


_FIXED_AT_ZERO = Prior(0, 0, 0, 0)
_TASK_PRIORS = {
    "auto": [Prior(0.4, 20, 0, 5), Prior(2, 2, 0.1, 20), Prior(0, 10, -2, 2)],
    "cnn": [Prior(1, 5, 0.05, 5), _FIXED_AT_ZERO],
}
_BONUS_PRIORS = {
    "auto": [Prior(1, 0.3, 0, 12), Prior(0.3, 10, 0, 2)],
    "cnn": [_FIXED_AT_ZERO, _FIXED_AT_ZERO],
}


class Fold(NamedTuple):
    """Texts that were held out, as seen by what was learned from the rest."""

    by_learner: list[Floats]
    labels: Labels
    frequencies: Frequencies


def prior_blend(method: str, task_count: int) -> Blend:
    return _as_blend(_priors(method, task_count)[0], task_count)


def fit_blend(folds: Sequence[Fold], starts: Indices, method: str) -> Blend:
    """The most probable blend."""
    from scipy.optimize import minimize  # Slow to import, and scoring workers never need it.

    task_count = len(starts) - 1
    means, precisions, lowest, highest = _priors(method, task_count)
    thinned = [_thin(fold) for fold in folds]
    ruled_out = [_rule_out(fold, starts) for fold in thinned]
    texts = sum(len(fold.labels) for fold in thinned)

    def cost(weights: Doubles) -> tuple[float, Doubles]:
        blend = _as_blend(weights, task_count)
        gradient = precisions * (weights - means)
        loss = gradient @ (weights - means) / 2
        for fold, excluded in zip(thinned, ruled_out, strict=True):
            # The likelihood is the weight of the combinations that fit the labels, over all.
            everything, everything_slope = _log_weight(blend, fold, starts, np.float32(0))
            fitting, fitting_slope = _log_weight(blend, fold, starts, excluded)
            loss += everything - fitting
            gradient += everything_slope - fitting_slope
        return loss / texts, gradient / texts

    bounds = np.column_stack([lowest, highest])
    fit = minimize(cost, means, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-6)
    return _as_blend(fit.x, task_count)


def _priors(method: str, task_count: int) -> Doubles:
    """The fields of Prior by row, for all weights in the order that `_as_blend` takes."""
    return np.vstack([np.repeat(_TASK_PRIORS[method], task_count, axis=0), _BONUS_PRIORS[method]]).T


def _as_blend(weights: Doubles, task_count: int) -> Blend:
    return Blend(weights[:-2].reshape(-1, task_count), weights[-2:])


def _thin(fold: Fold) -> Fold:
    step = 1 + fold.by_learner[0].size // _MOST_SCORES
    return Fold(
        [scores[::step] for scores in fold.by_learner], fold.labels[::step], fold.frequencies
    )


def _rule_out(fold: Fold, starts: Indices) -> Floats:
    """Minus infinity for each class that a text's labels deny, and otherwise zero.

    A label that the fold's learners never saw says nothing of how far to trust them.
    """
    truth = fold.labels + starts[:-1]
    known = (fold.labels != UNLABELLED) & (fold.frequencies.class_counts[truth] > 0)
    denied = np.repeat(known, np.diff(starts), axis=1)
    denied[np.nonzero(known)[0], truth[known]] = False
    return np.where(denied, -np.inf, 0).astype(np.float32)


def _log_weight(
    blend: Blend, fold: Fold, starts: Indices, excluded: Floats | np.float32
) -> tuple[float, Doubles]:
    """The log weight of the combinations not excluded, and its gradient: what they expect."""
    model = JointModel(blend, fold.frequencies, starts)
    scores = model.scores(fold.by_learner) + excluded
    probabilities, log_weight, expected = marginalise(scores, starts, model.seen)
    terms = [*fold.by_learner, np.log1p(fold.frequencies.class_counts)]
    by_task = [np.add.reduceat((probabilities * term).sum(axis=0), starts[:-1]) for term in terms]
    by_bonus = [expected.sum(), expected @ np.log(fold.frequencies.combination_counts)]
    return log_weight, np.concatenate([*by_task, by_bonus])
