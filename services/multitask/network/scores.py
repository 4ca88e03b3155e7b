"""Scoring with a network."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from services.artifact import Arrays, checked_array, require
from services.multitask.network.pooling import (
    FIRST_SYMBOL,
    MAX_WIDTH,
    Sequences,
    block_starts,
    max_pool,
    tap_numbers,
)
from services.multitask.network.products import multiply
from services.multitask.network.symbols import MOST_SYMBOLS, encode
from services.multitask.tokens import Tokens, Unit
from services.numerics.arrays import Flags, Floats, Ids
from services.numerics.lanes import aligned_zeros, whole_lanes
from services.text.hashing import id_table

_MOST_TABLE_ENTRIES = 2**25

Scores = Callable[[Mapping[Unit, Tokens]], Floats]
"""What a learner makes of texts: (texts, columns)."""


def compile_network(arrays: Arrays, units: Sequence[Unit], columns: int) -> Arrays:
    """Check what an artifact keeps of a network, and multiply each channel into a table.

    `<unit>_keys` are the keys of the symbols from FIRST_SYMBOL on. Channel i reads `units[i]`, and
    has an `embedding` row for each symbol, `widths` and `biases` for each filter, and `taps` in the
    order of the filters. The `hidden` layer, if any, and the `output` layer are (inputs, outputs).
    """
    tables: Arrays = {}
    is_filter = []
    for number, unit in enumerate(units):
        keys = checked_array(arrays, f"{unit}_keys", np.int64, None)
        require(len(keys) <= MOST_SYMBOLS[unit], f"it knows too many {unit}")
        name = f"channel{number}"
        widths = checked_array(arrays, f"{name}_widths", np.int32, None, below=MAX_WIDTH + 1)
        require(len(widths) and widths.min() > 0, "a filter has no width")
        tables[f"{unit}_table"] = id_table(keys)
        tables[f"{name}_blocks"] = block_starts(widths)
        tables[f"{name}_table"] = _channel_table(arrays, name, widths, FIRST_SYMBOL + len(keys))
        is_filter.append(np.arange(whole_lanes(len(widths))) < len(widths))

    is_input = np.concatenate(is_filter)
    if "hidden_biases" in arrays:
        size = len(checked_array(arrays, "hidden_biases", np.float32, None))
        tables |= _dense_tables(arrays, "hidden", is_input, size)
        is_input = np.ones(size, dtype=np.bool_)
    return tables | _dense_tables(arrays, "output", is_input, columns)


def _channel_table(arrays: Arrays, name: str, widths: Ids, symbols: int) -> Floats:
    embedding = checked_array(arrays, f"{name}_embedding", np.float32, symbols, None)
    size, numbers, width = embedding.shape[1], tap_numbers(widths), int(block_starts(widths)[-1])
    require(symbols * width <= _MOST_TABLE_ENTRIES, "its network is too large")
    taps = np.zeros((size, width), dtype=np.float32)
    taps[:, numbers] = checked_array(arrays, f"{name}_taps", np.float32, len(numbers), size).T
    table = aligned_zeros(symbols, width)
    multiply(np.ascontiguousarray(embedding), taps, table)
    # Every window has exactly one first symbol, so a filter's first tap can carry its bias.
    first_taps = numbers[np.cumsum(widths) - widths]
    table[:, first_taps] += checked_array(arrays, f"{name}_biases", np.float32, len(widths))
    return table


def _dense_tables(arrays: Arrays, name: str, is_input: Flags, size: int) -> Arrays:
    """A layer with zero weights for the padding of its inputs and outputs."""
    weights = aligned_zeros(len(is_input), whole_lanes(size))
    kept = checked_array(arrays, f"{name}_weights", np.float32, int(is_input.sum()), size)
    weights[is_input, :size] = kept
    biases = checked_array(arrays, f"{name}_biases", np.float32, size)
    return {f"{name}_weights": weights, f"{name}_biases": biases}


class NetworkScores:
    """A compiled network. Calling it gives the logits, (texts, columns)."""

    def __init__(self, tables: Arrays, units: Sequence[Unit]) -> None:
        self._tables = tables
        self._symbols = {unit: tables[f"{unit}_table"] for unit in units}
        self._channels = [
            (unit, tables[f"channel{number}_table"], tables[f"channel{number}_blocks"])
            for number, unit in enumerate(units)
        ]

    def __call__(self, tokens: Mapping[Unit, Tokens]) -> Floats:
        return self.logits(self.encode(tokens))

    def encode(self, tokens: Mapping[Unit, Tokens]) -> dict[Unit, Sequences]:
        return {unit: encode(tokens[unit], table) for unit, table in self._symbols.items()}

    def logits(self, sequences: Mapping[Unit, Sequences]) -> Floats:
        return self._dense("output", self.features(sequences))

    def features(self, sequences: Mapping[Unit, Sequences]) -> Floats:
        """What the output layer reads. Each channel's filters are padded to whole lanes."""
        peaks = [
            max_pool(table, blocks, sequences[unit])[0] for unit, table, blocks in self._channels
        ]
        features = np.maximum(np.concatenate(peaks, axis=1), 0)
        if "hidden_biases" in self._tables:
            features = np.maximum(self._dense("hidden", features), 0)
        return features

    def _dense(self, name: str, inputs: Floats) -> Floats:
        weights, biases = self._tables[f"{name}_weights"], self._tables[f"{name}_biases"]
        outputs = np.empty((len(inputs), weights.shape[1]), dtype=np.float32)
        multiply(inputs, weights, outputs)
        return outputs[:, : len(biases)] + biases
