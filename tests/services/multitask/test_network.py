from itertools import pairwise
from typing import get_args

import numpy as np
import pytest

from services.multitask.labels import UNLABELLED
from services.multitask.learning.convolution import gather_batch
from services.multitask.learning.layers import Network, drop_half
from services.multitask.learning.networks import network_arrays, read_symbols
from services.multitask.learning.schedule import choose_epochs, choose_steps
from services.multitask.network.pooling import BOUNDARY, FIRST_SYMBOL, MARGIN, UNKNOWN
from services.multitask.network.products import multiply
from services.multitask.network.scores import NetworkScores, compile_network
from services.multitask.network.symbols import MOST_SYMBOLS
from services.multitask.network.wiring import Channel, wire
from services.multitask.settings import Layout
from services.multitask.tokens import read_tokens
from services.numerics.adam import Parameter, corrected_rate, update, update_rows
from services.numerics.lanes import aligned_zeros

TEXTS = ["a red bicycle", "", "a", "red smoke, red flames", "a bicycle in flames"]
LABELS = np.array([[0, 1], [1, 0], [2, UNLABELLED], [UNLABELLED, 1], [1, 1]], dtype=np.int32)
TOWER = [Channel("characters", (5, 4, 3), 3, 0.1), Channel("words", (2, 1), 5, 0.2)]
every_layout = pytest.mark.parametrize("layout", get_args(Layout))


def network_of(layout):
    """A network after a few steps, its wiring, its inputs and its vocabularies."""
    wiring = wire(layout, TOWER, 2)
    read = {unit: read_symbols(TEXTS, unit) for unit in wiring.units}
    inputs = {unit: (texts, FIRST_SYMBOL + len(keys)) for unit, (keys, texts) in read.items()}
    network = Network(wiring, inputs, [3, 2], seed=0)
    network.fit(LABELS, 5, lambda share: None)
    return network, wiring, inputs, {f"{unit}_keys": keys for unit, (keys, _) in read.items()}


def plain_peaks(arrays, channel, symbols):
    embedded = arrays[f"channel{channel}_embedding"][symbols]
    filters = np.split(
        arrays[f"channel{channel}_taps"], arrays[f"channel{channel}_widths"].cumsum()
    )
    windows = range(len(symbols) - MARGIN)
    peaks = [
        max(np.sum(embedded[at : at + len(taps)] * taps) for at in windows) for taps in filters[:-1]
    ]
    return peaks + arrays[f"channel{channel}_biases"]


@every_layout
def test_gradients_match_finite_differences(layout):
    network = network_of(layout)[0]
    layers = [*network.convolutions, *network.outputs, *filter(None, [network.hidden])]
    parameters = [p for layer in layers for p in vars(layer).values() if isinstance(p, Parameter)]

    def loss():
        network.random = np.random.default_rng(1)  # The same dropout every time.
        return network.backpropagate(np.arange(len(TEXTS)), LABELS)

    loss()
    chance = np.random.default_rng(2)
    for values, gradient in [(p.values, p.gradient.copy()) for p in parameters]:
        original = values.copy()
        direction = (gradient / np.abs(gradient).max() + chance.normal(0, 0.3, values.shape)) * (
            original != 0
        )
        direction *= 3e-4 / np.linalg.norm(direction)
        values[:] = original + direction
        above = loss()
        values[:] = original - direction
        below = loss()
        values[:] = original
        assert (above - below) / 2 == pytest.approx(
            np.sum(gradient * direction), rel=0.02, abs=5e-8
        )


@every_layout
def test_the_compiled_network_is_a_plain_convolution(layout):
    network, wiring, inputs, keys = network_of(layout)
    arrays = network_arrays(network) | keys
    logits = NetworkScores(compile_network(arrays, wiring.units, 5), wiring.units)(
        read_tokens(TEXTS)
    )
    for text, computed in enumerate(logits):
        peaks = []
        for channel, unit in enumerate(wiring.units):
            symbols, starts = inputs[unit][0]
            peaks += list(plain_peaks(arrays, channel, symbols[starts[text] : starts[text + 1]]))
        features = np.maximum(peaks, 0)
        if wiring.hidden_units:
            features = np.maximum(features @ arrays["hidden_weights"] + arrays["hidden_biases"], 0)
        expected = [
            (features[reads] @ output.weights.values + output.bias.values[0])[: output.size]
            for output, reads in zip(network.outputs, wiring.reads, strict=True)
        ]
        np.testing.assert_allclose(computed, np.concatenate(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("layout", "embeddings", "first_task", "second_task"),
    [
        ("single", 2, [0, 1], [2, 3]),
        ("concatenation", 1, [0, 1, 2, 3], [0, 1, 2, 3]),
        ("duplication", 1, [0, 0, 1, 2, 2, 3], [0, 1, 1, 2, 3, 3]),
        ("fully-connected", 1, [0, 1, 2, 3], [0, 1, 2, 3]),
        ("input-shared", 1, [0, 2, 3, 5], [1, 2, 4, 5]),
    ],
)
def test_layouts_are_wired_as_in_the_paper(layout, embeddings, first_task, second_task):
    wiring = wire(layout, [Channel("characters", (4, 3), 1, 0.0)], 2)
    assert len(wiring.channels) == embeddings
    assert np.sort(wiring.reads).tolist() == [first_task, second_task]
    assert bool(wiring.hidden_units) == (layout == "fully-connected")


def test_duplicates_are_dropped_independently():
    coins = np.random.default_rng(0).bit_generator.random_raw((500, 2))
    inputs = drop_half(np.ones((500, 1), np.float32), np.zeros(100, np.int64), coins)
    assert set(inputs.ravel()) == {0, 2}
    assert np.abs(np.corrcoef(inputs.T) - np.eye(100)).max() < 0.25


def test_token_dropout_spares_boundaries():
    keys, sequences = read_symbols(["abcde" * 100] * 4, "characters")
    numbers = np.full(FIRST_SYMBOL + len(keys), -1, dtype=np.int32)
    symbols, _, present = gather_batch(sequences, np.arange(4), numbers, 0.25, 7)
    changed = present[symbols] != sequences.symbols
    assert changed.mean() == pytest.approx(0.25, abs=0.03)
    assert set(present[symbols][changed]) == {UNKNOWN}
    assert BOUNDARY not in sequences.symbols[changed]
    assert (numbers == -1).all()


def test_a_full_vocabulary_keeps_the_commonest(monkeypatch):
    monkeypatch.setitem(MOST_SYMBOLS, "characters", 2)
    keys, sequences = read_symbols(["ccbbbaaaa"], "characters")
    assert "".join(map(chr, keys)) == "ab"
    assert sequences.symbols[1:4].tolist() == [UNKNOWN, UNKNOWN, FIRST_SYMBOL + 1]


def test_adam_follows_its_formula_and_can_skip_rows():
    every, some = Parameter.zeros(3, 16), Parameter.zeros(3, 16)
    values = mean = square = np.zeros((3, 16))
    for step, gradient in enumerate(np.random.default_rng(0).normal(size=(5, 3, 16)), 1):
        every.gradient[:] = some.gradient[:] = gradient
        update(every, corrected_rate(0.1, step))
        update_rows(some, np.array([2], np.int32), corrected_rate(0.1, step))
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        values = values - 0.1 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
    np.testing.assert_allclose(every.values, values, atol=1e-5)
    np.testing.assert_allclose(some.values, values * [[0], [0], [1]], atol=1e-5)
    assert not every.gradient.any()


@pytest.mark.parametrize("height", [0, 1, 6, 13])
def test_multiply_is_a_matrix_product(height):
    chance = np.random.default_rng(0)
    left, right = (chance.random(shape, np.float32) for shape in [(height, 9), (7, 32)])
    product = aligned_zeros(height + 1, 32)
    multiply(left, right, product)
    np.testing.assert_allclose(product[:-1], left[:, :7] @ right, rtol=1e-5)
    assert not product[-1].any()


def test_smaller_datasets_get_more_epochs():
    epochs = [choose_epochs(texts) for texts in (2, 600, 10_000, 50_000, 10**7)]
    assert all(more > fewer for more, fewer in pairwise(epochs))


def test_only_large_datasets_get_larger_steps():
    assert choose_steps(2) == choose_steps(10_000) == (32, 0.005)
    assert choose_steps(40_000) == choose_steps(10**7) == (128, 0.01)
