"""Each stage against a plain statement of its formula, or an independent implementation."""

from collections import Counter

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB

from services.fusion.decoder import FLOOR, Decoder, contributions, decode
from services.fusion.learning.baselines import fit_approximate_map
from services.fusion.learning.channels import channel_pieces, inverse_temperature
from services.fusion.learning.consensus import expected_confusion
from services.fusion.learning.evidence import Evidence, derivatives
from services.fusion.learning.repeats import count_pairs
from services.fusion.learning.stacker import Stacking, blend, fit_stacker, stacker_logits
from services.fusion.learning.weights import approach_weights, weight_prior
from services.numerics.softmax import softmax
from tests.services.fusion.panels import fit, fuse, fuse_one, panel_of, simulate

PANEL = panel_of(simulate(150, [0.8, 0.7, 0.34], classes=3, soft=[1], coverage=0.8))
OUTPUTS = PANEL.outputs
ITEMS = np.arange(len(PANEL), dtype=np.int32)
OWNERS = OUTPUTS.spread(ITEMS)


def dense(values):
    """Values by output, laid out by item and source."""
    table = np.zeros((len(PANEL), 3, *values.shape[1:]))
    table[OWNERS, OUTPUTS.sources] = values
    return table


def random_decoder():
    normal = np.random.default_rng(0).normal
    shapes = [(3,), (3, 3, 4, 3), (3,), (3, 3, 3)]
    bias, table, sharpness, mixing = (normal(size=shape) for shape in shapes)
    return Decoder(bias, table, np.tile([0.7, 0.85], (3, 1)), sharpness, mixing)


def test_a_decoder_adds_table_logarithm_and_mixing():
    decoder = random_decoder()
    expected = []
    for source, stated, vector in zip(*OUTPUTS[1:4], strict=True):
        if vector < 0:
            expected.append(decoder.table[source, stated, 0])
            continue
        p = OUTPUTS.probabilities[vector].astype(float)
        row = decoder.table[source, stated, 1 + (p.max() > decoder.edges[source]).sum()]
        logarithm = decoder.sharpness[source] * np.log(np.maximum(p, FLOOR))
        expected.append(row + logarithm + p @ decoder.mixing[source])
    assert contributions(decoder, OUTPUTS) == pytest.approx(np.array(expected))
    scores = decoder.bias + dense(np.array(expected)).sum(axis=1)
    assert softmax(decode(decoder, OUTPUTS)) == pytest.approx(special.softmax(scores, axis=1))


def test_counts_of_pairs_and_of_beliefs():
    votes = dense(np.eye(3)[OUTPUTS.stated])
    together, alike = count_pairs(OUTPUTS, 3)
    assert together == pytest.approx(np.einsum("isk,itl->st", votes, votes))
    assert alike == pytest.approx(np.einsum("isk,itk->st", votes, votes))
    beliefs = np.random.default_rng(0).dirichlet(np.ones(3), len(PANEL))
    expected = np.einsum("isk,iy->sky", votes, beliefs)
    assert expected_confusion(OUTPUTS, beliefs, 3) == pytest.approx(expected)


def test_the_inverse_temperature_is_the_most_probable_one():
    logs = np.log(OUTPUTS.probabilities.astype(float))
    labels = OUTPUTS.spread(PANEL.labels)[OUTPUTS.vectors >= 0]

    def loss(t):
        likelihood = special.log_softmax(t * logs, axis=1)[np.arange(len(labels)), labels].sum()
        return (t - 1) ** 2 / 2 - likelihood

    best = optimize.minimize_scalar(loss).x
    assert inverse_temperature(logs, labels) == pytest.approx(best, abs=0.01)


def test_weights_are_the_bounded_optimum():
    pieces, _ = channel_pieces(PANEL, PANEL)
    values = np.stack([piece.held_out for piece in pieces], axis=1)
    evidence = Evidence(OUTPUTS.starts, OUTPUTS.sources, values, PANEL.labels, np.log(PANEL.prior))
    prior = weight_prior(evidence, np.ones(3), 3.0)

    def loss(x):
        logits = evidence.log_prior + x[:3] + x[3:] @ dense(values).reshape(len(PANEL), 9, 3)
        return -special.log_softmax(logits, axis=1)[ITEMS, PANEL.labels].sum()

    def penalised(x):
        return loss(x) + (x - prior.mean) @ prior.precision @ (x - prior.mean) / 2

    value, gradient, hessian = derivatives(evidence, ITEMS, prior.mean)
    bends = optimize.approx_fprime(prior.mean, lambda x: derivatives(evidence, ITEMS, x)[1])
    assert value == pytest.approx(loss(prior.mean))
    assert gradient == pytest.approx(optimize.approx_fprime(prior.mean, loss), abs=1e-3)
    assert hessian == pytest.approx(bends, abs=0.02)
    best = optimize.minimize(penalised, prior.mean, bounds=[(None, None)] * 3 + [(0, None)] * 9)
    found = approach_weights(evidence, prior, prior.mean).least_point()
    assert found[3:].min() == 0
    assert penalised(found) == pytest.approx(best.fun, abs=0.02)


def test_the_stacker_is_ridge_logistic_regression_and_blends_into_a_decoder():
    stacking = Stacking.of(OUTPUTS, PANEL.labels, np.full(3, 1 / 3), np.ones(3))
    coefficients = fit_stacker(stacking, ITEMS, np.zeros(30))
    logits = stacker_logits(stacking, ITEMS, coefficients)
    shares = np.eye(3)[OUTPUTS.stated]
    shares[OUTPUTS.vectors >= 0] = OUTPUTS.probabilities
    inputs = np.c_[dense(shares).reshape(len(PANEL), 9), np.ones(len(PANEL))]
    peer = LogisticRegression(fit_intercept=False).fit(inputs, PANEL.labels)
    assert softmax(logits) == pytest.approx(peer.predict_proba(inputs), abs=0.03)
    decoder = random_decoder()
    blended = decode(blend(decoder, stacking, coefficients, 0.25), OUTPUTS)
    assert blended == pytest.approx(0.25 * logits + 0.75 * decode(decoder, OUTPUTS))


def test_approximate_map_is_naive_bayes_and_its_held_out_scores_leave_one_out():
    items = simulate(60, [0.8, 0.7, 0.6], classes=3)
    panel = panel_of(items)
    stated = panel.outputs.stated.reshape(-1, 3)
    peer = CategoricalNB(class_prior=panel.prior).fit(stated, panel.labels)
    results = fuse(fit(items, method="approx-map"), items)
    ours = np.array([list(result["probabilities"].values()) for result in results])
    assert ours == pytest.approx(peer.predict_proba(stated))
    without_first = fuse_one(fit(items[1:], method="approx-map"), items[0]["outputs"])
    held_out = softmax(fit_approximate_map(panel, panel).held_out)[0]
    assert held_out == pytest.approx(list(without_first["probabilities"].values()))


def test_map_counts_seen_patterns_and_backs_off_on_others():
    items = simulate(80, [0.7] * 4, classes=3)
    joint, independent = fit(items, method="map"), fit(items, method="approx-map")
    for probe in simulate(40, [0.7] * 4, classes=3, seed=1):
        outputs = probe["outputs"]
        counts = Counter(item["label"] for item in items if item["outputs"] == outputs)
        backed_off = fuse_one(independent, outputs)["probabilities"]
        expected = {y: (counts[y] + q) / (counts.total() + 1) for y, q in backed_off.items()}
        reordered = dict(reversed(outputs.items()))
        assert fuse_one(joint, reordered)["probabilities"] == pytest.approx(expected, abs=1e-6)
