"""The four methods as plans of boosting runs, and the average of those runs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.filtering.learning.boosting import Rule, Sample, Stumps, boost
from services.filtering.settings import FilterSettings
from services.linear.rows import Rows, add_rows, column_counts, submatrix, transpose
from services.numerics.arrays import Floats
from services.numerics.folds import FOLDS

NO_FOLD = -1
TEXTS_A_RESTART = 60_000
_CONDITION_SHARE = 0.35
_SLACK = 0.1
_PAPER_ROUNDS = {"adaboost": 300, "real-adaboost": 300, "i-adaboost": 50}
_RESTARTS = {"i-adaboost": 6, "i-adaboost-plus": 10}


class Run(NamedTuple):
    """One restart, made for every topic."""

    number: int
    fold: int
    """The fold that it leaves out and gives held-out scores for, or NO_FOLD."""
    kept: bool
    """Whether it is part of the model."""


def plan_runs(settings: FilterSettings) -> list[Run]:
    """The paper's methods are run again for each fold. The default's own restarts take turns."""
    restarts = _RESTARTS.get(settings.method, 1)
    if settings.method in _RESTARTS:
        restarts = settings.restarts or restarts
    if settings.method == "i-adaboost-plus":
        numbers = range(max(restarts, FOLDS))
        return [Run(number, number % FOLDS, number < restarts) for number in numbers]
    folds = range(NO_FOLD, FOLDS)
    return [Run(number, fold, fold == NO_FOLD) for fold in folds for number in range(restarts)]


def sampling_chances(verdicts: NDArray[np.int8]) -> NDArray[np.float64]:
    """Each text's chance of being in a restart: 1, unless the corpus is very large.

    A round slows down more than in proportion to its texts. The chance falls with the size of a
    text's rarest class, so that rare topics keep their examples.
    """
    sizes = np.full(verdicts.shape[1], float(verdicts.shape[1]))
    for signs in verdicts:
        for members in (signs > 0, signs < 0):
            np.minimum(sizes, np.count_nonzero(members), out=sizes, where=members)
    quota = sizes.max()
    while np.minimum(quota / sizes, 1).sum() > TEXTS_A_RESTART:
        quota *= 0.9
    chances: NDArray[np.float64] = np.minimum(quota / sizes, 1)
    return chances


def boost_topics(
    run: Run,
    rows: Rows,
    folds: NDArray[np.int8],
    verdicts: NDArray[np.int8],
    chances: NDArray[np.float64],
    settings: FilterSettings,
) -> list[Stumps]:
    """A run's stumps for each row of `verdicts`. It sees each text by its chance."""
    random = np.random.default_rng([settings.seed, run.number])
    plus = settings.method == "i-adaboost-plus"
    weights = np.ones(rows.height)
    if plus or run.number > 0:
        weights = -np.log(random.integers(1, 1000, rows.height) / 1000)
    weights[folds == run.fold] = 0
    if plus and chances.min() < 1:
        weights *= (random.random(rows.height) < chances) / chances
    seen = np.flatnonzero(weights)
    usable = column_counts(rows, seen) >= (2 if plus else 1)
    if plus:
        usable &= random.random(rows.width) < _CONDITION_SHARE
    columns = np.flatnonzero(usable)
    sample = draw_sample(submatrix(rows, weights > 0, usable), weights)
    members = []
    for signs in verdicts:
        stumps = boost(sample, signs, _rule(settings, int(np.count_nonzero(signs > 0))))
        members.append(stumps._replace(columns=columns[stumps.columns]))
    return members


def draw_sample(rows: Rows, weights: NDArray[np.float64]) -> Sample:
    sums = add_rows(rows, np.arange(rows.height), weights)
    return Sample(rows, transpose(rows), weights, sums)


def _rule(settings: FilterSettings, examples: int) -> Rule:
    if settings.method == "i-adaboost-plus":
        rounds = settings.rounds or min(60, round(5 + 3 * math.sqrt(examples)))
        return Rule(rounds, discrete=False, balanced=True, slack=_SLACK)
    rounds = settings.rounds or _PAPER_ROUNDS[settings.method]
    return Rule(rounds, discrete=settings.method == "adaboost", balanced=False, slack=0.0)


def average(members: list[Stumps]) -> Stumps:
    """The mean score of several runs, with one confidence for each column."""
    columns = np.concatenate([member.columns for member in members])
    confidences = np.concatenate([member.confidences for member in members])
    distinct, which = np.unique(columns, return_inverse=True)
    bias = sum(member.bias for member in members)
    return Stumps(distinct, np.bincount(which, confidences) / len(members), bias / len(members))


def held_out_scores(
    runs: list[Run], members: list[Stumps], postings: Rows, folds: NDArray[np.int8]
) -> Floats:
    """Each document's mean score from the runs that left it out."""
    scores = np.zeros(len(folds), dtype=np.float32)
    for fold in range(FOLDS):
        blind = [member for run, member in zip(runs, members, strict=True) if run.fold == fold]
        columns = np.concatenate([member.columns for member in blind])
        confidences = np.concatenate([member.confidences for member in blind])
        totals = add_rows(postings, columns, confidences) + sum(member.bias for member in blind)
        np.copyto(scores, totals / len(blind), where=folds == fold)
    return scores
