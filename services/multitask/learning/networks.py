"""Learning a network from texts, and writing down what it learned."""

from collections.abc import Sequence

import numpy as np

from services.artifact import Arrays, Progress
from services.multitask.labels import Labels
from services.multitask.learning.layers import Network
from services.multitask.learning.sampling import common_keys, read_sample
from services.multitask.network.pooling import FIRST_SYMBOL, Sequences, tap_numbers
from services.multitask.network.symbols import MOST_SYMBOLS, encode
from services.multitask.network.wiring import EMBEDDING_SIZE, Channel, Wiring, wire
from services.multitask.settings import ClassifierSettings
from services.multitask.tokens import Unit, join_starts, read_in_chunks
from services.text.hashing import Keys, id_table

_AUTO_FILTERS = 64


def choose_wiring(settings: ClassifierSettings, task_count: int) -> Wiring:
    """The paper's tower, or `auto`'s, whose filters the tasks divide among them."""
    if settings.method == "cnn":
        tower = [Channel("characters", (5, 4, 3), filters=10, token_dropout=0.0)]
    else:
        filters = _AUTO_FILTERS // task_count
        tower = [
            Channel("characters", (5, 4, 3), filters, token_dropout=0.05),
            Channel("words", (3, 2, 1), filters, token_dropout=0.15),
        ]
    return wire(settings.layout, tower, task_count)


def read_symbols(texts: Sequence[str], unit: Unit) -> tuple[Keys, Sequences]:
    """Choose a vocabulary, and encode the texts. What occurs once teaches it UNKNOWN."""
    keys = common_keys(read_sample(texts)[unit].keys, MOST_SYMBOLS[unit], least_count=2)
    table = id_table(keys)
    symbols, starts = zip(
        *(encode(tokens[unit], table) for tokens in read_in_chunks(texts)), strict=True
    )
    return keys, Sequences(np.concatenate(symbols), join_starts(starts))


def learn_network(
    texts: Sequence[str],
    labels: Labels,
    class_counts: Sequence[int],
    progress: Progress,
    *,
    wiring: Wiring,
    epochs: int,
    seed: int,
) -> Arrays:
    """The arrays that `compile_network` describes."""
    arrays: Arrays = {}
    inputs = {}
    for unit in dict.fromkeys(wiring.units):
        keys, sequences = read_symbols(texts, unit)
        arrays[f"{unit}_keys"] = keys
        inputs[unit] = sequences, FIRST_SYMBOL + len(keys)
    network = Network(wiring, inputs, class_counts, seed)
    network.fit(labels, epochs, progress)
    return arrays | network_arrays(network)


def network_arrays(network: Network) -> Arrays:
    """A network's weights without their padding, and with one output layer for all tasks."""
    arrays: Arrays = {}
    for number, convolution in enumerate(network.convolutions):
        widths = convolution.widths
        arrays |= {
            f"channel{number}_widths": widths,
            f"channel{number}_embedding": convolution.embedding.values[:, :EMBEDDING_SIZE],
            f"channel{number}_taps": convolution.taps.values[tap_numbers(widths), :EMBEDDING_SIZE],
            f"channel{number}_biases": convolution.bias.values[0, : len(widths)],
        }
    if hidden := network.hidden:
        arrays["hidden_weights"] = hidden.weights.values[:, : hidden.size]
        arrays["hidden_biases"] = hidden.bias.values[0, : hidden.size]
    weights, biases = [], []
    for output, reads in zip(network.outputs, network.reads, strict=True):
        # Without dropout, a feature that is read twice simply has the sum of its two weights.
        weights.append(np.zeros((network.reads.max() + 1, output.size), dtype=np.float32))
        np.add.at(weights[-1], reads, output.weights.values[:, : output.size])
        biases.append(output.bias.values[0, : output.size])
    arrays |= {"output_weights": np.hstack(weights), "output_biases": np.hstack(biases)}
    return {name: array.copy() for name, array in arrays.items()}
