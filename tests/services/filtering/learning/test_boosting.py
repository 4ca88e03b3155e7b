import numpy as np
import pytest
import scipy.sparse

from services.filtering.learning.boosting import Rule, boost
from services.filtering.learning.restarts import draw_sample
from services.linear.rows import Rows


def plain_boost(present, signs, weights, rule):
    """The paper's tables 1 and 2, recomputing everything each round. Returns the scores."""
    weights = weights * (signs != 0)
    epsilon = 0.1 / np.count_nonzero(weights)
    if rule.balanced:
        weights = weights / np.where(signs > 0, weights[signs > 0].sum(), weights[signs < 0].sum())
    scores = np.zeros(len(signs))
    for _ in range(rule.rounds):
        weights = weights / weights.sum()
        sides = np.array([~present, present])
        plus, minus = ((weights * (signs == sign)) @ sides + epsilon for sign in (1, -1))
        if rule.discrete:
            right, wrong = plus[1] + minus[0] - epsilon, plus[0] + minus[1] - epsilon
            word = np.abs(right - wrong).argmax()
            outputs = np.log(right[word] / wrong[word]) / 2 * np.array([-1, 1])
        else:
            word = np.sqrt(plus * minus).sum(axis=0).argmin()
            outputs = np.log(plus[:, word] / minus[:, word]) / 2
        output = outputs[present[:, word].astype(int)]
        scores += output
        weights = weights * np.exp(-signs * output)
    return scores


def problem(seed, noise):
    random = np.random.default_rng(seed)
    present = random.random((300, 40)) < random.uniform(0.05, 0.5, 40)
    signs = np.where(present[:, :4].sum(axis=1) + noise * random.normal(size=300) > 1.5, 1, -1)
    signs[::7] = 0
    weights = random.exponential(size=300) * (np.arange(300) % 5 > 0)
    sample = draw_sample(Rows.of(scipy.sparse.csr_array(present)), weights)
    return present, signs.astype(np.int8), sample


def scores_of(stumps, present):
    return present[:, stumps.columns] @ stumps.confidences + stumps.bias


@pytest.mark.parametrize(
    ("discrete", "balanced", "noise", "rounds"),
    [
        (True, False, 0.5, 40),
        (False, False, 0.5, 40),
        (False, True, 0.5, 40),
        (False, False, 0, 150),
    ],
)
def test_the_fast_round_is_the_papers(discrete, balanced, noise, rounds):
    present, signs, sample = problem(0, noise)
    rule = Rule(rounds, discrete, balanced, slack=0.0)
    expected = plain_boost(present, signs, sample.weights, rule)
    assert scores_of(boost(sample, signs, rule), present) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("slack", [0.0, 0.1])
def test_weights_that_vanish_leave_the_scores_finite_and_right(slack):
    present, signs, sample = problem(1, noise=0)
    scores = scores_of(boost(sample, signs, Rule(5000, False, True, slack)), present)
    used = (sample.weights > 0) & (signs != 0)
    assert np.isfinite(scores).all()
    assert (np.sign(scores[used]) == signs[used]).all()


def test_one_class_gives_no_stumps():
    _, signs, sample = problem(2, noise=0)
    assert len(boost(sample, -np.abs(signs), Rule(10, False, True, 0.0)).columns) == 0
