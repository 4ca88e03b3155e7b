from itertools import product

import numpy as np
import pytest

from services.multitask import blending
from services.multitask.blending import Blend, Frequencies, JointModel
from services.multitask.decoding import Combinations, choose_labels, marginalise
from services.multitask.labels import UNLABELLED
from services.multitask.learning.calibration import Fold, fit_blend

STARTS = np.array([0, 2, 5, 8])
EVERY = np.array(list(product(range(2), range(2, 5), range(5, 8))))


@pytest.mark.parametrize("seen_count", [0, 1, 6, 18])
def test_decoding_equals_listing_every_combination(seen_count):
    chance = np.random.default_rng(seen_count)
    scores = chance.normal(0, 2, (50, 8)).astype(np.float32)
    rows = chance.permutation(len(EVERY))[:seen_count]
    bonuses = np.zeros(len(EVERY))
    bonuses[rows] = chance.uniform(0, 3, seen_count)
    seen = Combinations(EVERY[rows], np.expm1(bonuses[rows]), bonuses[rows])

    weights = np.exp(scores[:, EVERY].sum(axis=2) + bonuses)
    joint = weights / weights.sum(axis=1, keepdims=True)
    probabilities, log_weight, expected = marginalise(scores, STARTS, seen)
    np.testing.assert_allclose(probabilities, joint @ np.eye(8)[EVERY].sum(axis=1), atol=1e-5)
    np.testing.assert_allclose(expected, joint.sum(axis=0)[rows], atol=1e-4)
    assert log_weight == pytest.approx(np.log(weights.sum(axis=1)).sum(), rel=1e-5)
    assert (choose_labels(scores, STARTS, seen) == EVERY[joint.argmax(axis=1)]).all()


def test_very_strong_evidence_is_still_a_probability():
    scores = np.array([[1e6, -1e6, 0, 0, 1e6, -1e6, 1e6, 0]], dtype=np.float32)
    seen = Combinations(EVERY[:3], np.full(3, 1e12), np.full(3, 27.0))
    assert marginalise(scores, STARTS, seen)[0].tolist() == [[1, 0, 0, 0, 1, 0, 1, 0]]


@pytest.mark.parametrize(("leaning", "label"), [(0, 0), (1 / 3, 1)])
def test_leaning_gives_a_close_call_to_the_rare_class(leaning, label):
    starts, labels = np.array([0, 2]), np.array([[0]] * 27 + [[1]])
    blend = Blend(np.array([[1.0], [0]]), np.zeros(2))
    model = JointModel(blend, Frequencies.of(labels, labels, starts), starts, leaning)
    scores = model.scores([np.log([[0.6, 0.4]], dtype=np.float32)])
    assert choose_labels(scores, starts, model.seen).item() == label


def test_only_the_commonest_combinations_are_kept(monkeypatch):
    monkeypatch.setattr(blending, "MOST_COMBINATIONS", 2)
    labels = np.array([[0, 0, 0]] + [[0, 1, 2]] * 2 + [[1, 1, 1]] * 3)
    assert Frequencies.of(labels, labels, STARTS).combinations.tolist() == [[1, 3, 6], [0, 3, 7]]


def test_calibration_recovers_the_blend_that_drew_the_labels():
    chance = np.random.default_rng(0)
    by_learner = list(chance.normal(size=(2, 6000, 8)).astype(np.float32))
    task_weights = np.array([[0.2, 1.0, 0.5], [1.5, 0.5, 2.5], [0, 0, 0]])
    scores = np.sum(
        np.repeat(task_weights[:2], np.diff(STARTS), axis=1)[:, None] * by_learner, axis=0
    )
    counts = np.array([100, 20, 5, 1])
    utilities = scores[:, EVERY].sum(axis=2) + chance.gumbel(size=(6000, len(EVERY)))
    utilities[:, ::5] += 2 + 0.5 * np.log(counts)
    labels = EVERY[utilities.argmax(axis=1)] - STARTS[:-1]
    labels[chance.random(labels.shape) < 0.2] = UNLABELLED

    frequencies = Frequencies(np.ones(8, np.int64), EVERY[::5].copy(), counts)
    blend = fit_blend([Fold(by_learner, labels, frequencies)], STARTS, "auto")
    np.testing.assert_allclose(blend.task_weights, task_weights, atol=0.15)
    np.testing.assert_allclose(blend.bonus_weights, [2, 0.5], atol=0.15)
