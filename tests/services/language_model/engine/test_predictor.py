"""Each way of mixing gives a true distribution, and follows its formula."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.language_model.engine.exponential import bounded_exp
from services.language_model.engine.gate import Gate, gate_inputs, gated
from services.language_model.engine.gibbs import Choices, chances, learn
from services.language_model.engine.histories import histories
from services.language_model.engine.levels import Evidence
from services.language_model.learning.gate_fitting import gradient, untrained_gate
from tests.services.language_model.examples import METHODS, grammar_model, scorer_of, sentences


@cache
def scorer(method):
    return scorer_of(grammar_model(method))


def total_after(predictor, words):
    history = histories(np.array([*words, 0], np.int32), len(words), len(words) + 1)
    history = history.repeat(predictor.layout.symbols, axis=1)
    history[0] = np.arange(predictor.layout.symbols)
    probabilities = predictor.probabilities(history)
    assert probabilities.min() > 0
    return probabilities.sum()


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(words=st.lists(st.integers(0, 200), max_size=7), seen=st.integers(0, 60))
def test_probabilities_sum_to_one_after_any_history(method, words, seen):
    predictor = scorer(method).predictors["words"]
    trained_on = scorer(method).read(sentences(10)).ids[:seen].tolist()
    for history in (words, trained_on, trained_on + words[:1]):
        assert total_after(predictor, history) == pytest.approx(1, abs=1e-5)


def test_spellings_sum_to_one_too():
    speller = scorer("kneser-ney").predictors["spelling"]
    for start in (b"", b"bade", b"\xea\xb0"):
        assert total_after(speller, [byte + 2 for byte in start]) == pytest.approx(1, abs=1e-5)


def test_the_exponential_is_close_and_bounded():
    for power in (-10, -1, 0, 0.3, 10):
        assert bounded_exp(np.float32(power)) == pytest.approx(np.exp(power), rel=3e-3)
    assert 0 < bounded_exp(np.float32(-1e9)) < bounded_exp(np.float32(1e9)) < np.inf


def plain_gate(gate, inputs, evidence):
    hidden = np.maximum(gate.hidden[:, :-1] @ inputs + gate.hidden[:, -1:], 0)
    weights = np.exp(gate.output[:, :-1] @ hidden + gate.output[:, -1:])
    return (weights * evidence.shares).sum(axis=0) / (weights * (1 - evidence.rests)).sum(axis=0)


def test_the_gate_and_its_gradient_follow_the_formula():
    random = np.random.default_rng(0)
    evidence = Evidence(*random.random((3, 5, 40), np.float32))
    history = histories(random.integers(4, size=40, dtype=np.int32), 0, 40)
    gate, inputs = untrained_gate(5, random), gate_inputs(evidence, history)
    gate.output[:] = random.normal(0, 0.2, gate.output.shape)
    expected = plain_gate(gate, inputs, evidence)
    assert gated(gate, evidence, history) == pytest.approx(expected, rel=1e-4)

    step = [random.normal(0, 1e-7, layer.shape) for layer in gate]
    still, moved = (
        Gate(*(layer + k * d for layer, d in zip(gate, step, strict=True))) for k in (0, 1)
    )
    gain = np.log(plain_gate(moved, inputs, evidence) / plain_gate(still, inputs, evidence)).sum()
    slopes = gradient(gate, inputs, evidence.shares, 1 - evidence.rests)
    assert sum(map(np.vdot, slopes, step)) == pytest.approx(gain, rel=1e-3)


def test_gibbs_learning_finds_the_frequencies():
    chosen = np.tile(np.array([0, 2, 2, 2], np.int32), 500)
    hyperedges = np.tile(np.array([2**63, 0], np.uint64), (2000, 1))
    choices = Choices(hyperedges, np.full(2000, 3, np.int32), chosen)
    weights = np.zeros(100, np.float32)
    assert chances(weights, choices) == pytest.approx(1 / 3)
    learn(weights, np.ones_like(weights), choices)
    assert np.count_nonzero(weights) == 3
    assert chances(weights, choices)[:2] == pytest.approx([0.25, 0.75], abs=0.02)
