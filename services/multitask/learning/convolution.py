"""A channel as it learns: embedding, convolution and max-pooling, forward and back."""

import numpy as np

from services.linear.rows import entries
from services.multitask.network.pooling import (
    BOUNDARY,
    UNKNOWN,
    Sequences,
    block_starts,
    max_pool,
    tap_numbers,
)
from services.multitask.network.products import multiply
from services.multitask.network.wiring import EMBEDDING_SIZE, Channel
from services.numerics.adam import Parameter, update, update_rows
from services.numerics.arrays import Floats, Ids, Indices
from services.numerics.kernels import kernel
from services.numerics.lanes import LANES, aligned_zeros, load, spread, store

EMBEDDING_DEVIATION = 0.1


class Convolution:
    """Turns rows of `sequences` into one number a filter."""

    def __init__(
        self, channel: Channel, sequences: Sequences, symbol_count: int, random: np.random.Generator
    ) -> None:
        self.channel = channel
        self.widths = channel.filter_widths
        self._sequences = sequences
        self._blocks = block_starts(self.widths)
        self._numbers = np.full(symbol_count, -1, dtype=np.int32)
        self._table = aligned_zeros(symbol_count, self._blocks[-1])
        self._taps_by_column = aligned_zeros(EMBEDDING_SIZE, self._blocks[-1])

        self.taps = Parameter.zeros(self._blocks[-1], EMBEDDING_SIZE)
        self.bias = Parameter.zeros(1, len(self.widths))
        reach = np.repeat(self.widths * EMBEDDING_SIZE, self.widths)[:, None] ** -0.5
        taps = reach * random.uniform(-1, 1, (len(reach), EMBEDDING_SIZE))
        embedding = random.normal(0, EMBEDDING_DEVIATION, (symbol_count, EMBEDDING_SIZE))
        self.taps.values[tap_numbers(self.widths), :EMBEDDING_SIZE] = taps
        self.embedding = Parameter.of(embedding)

    def forward(self, rows: Indices, random: np.random.Generator) -> Floats:
        seed = random.bit_generator.random_raw() >> 1
        dropout = self.channel.token_dropout
        symbols, starts, self._present = gather_batch(
            self._sequences, rows, self._numbers, dropout, seed
        )
        self._batch = Sequences(symbols, starts)
        self._taps_by_column[:] = self.taps.values[:, :EMBEDDING_SIZE].T
        embedding = self.embedding.values.take(self._present, axis=0)
        multiply(embedding, self._taps_by_column, self._table)
        peaks, self._winners = max_pool(self._table, self._blocks, self._batch)
        peaks += self.bias.values
        return peaks[:, : len(self.widths)]

    def backward(self, gradient: Floats) -> None:
        push_through_winners(
            np.ascontiguousarray(gradient),
            self._winners,
            self._present.take(self._batch.symbols),
            self._batch.starts,
            self.widths,
            self._blocks,
            self.embedding,
            self.taps,
            self.bias,
        )

    def update(self, rate: float) -> None:
        update_rows(self.embedding, self._present, rate)
        update(self.taps, rate)
        update(self.bias, rate)


@kernel
def gather_batch(
    sequences: Sequences,
    rows: Indices,
    numbers: Ids,
    dropout: float,
    seed: int,
) -> tuple[Ids, Indices, Ids]:
    """Copy rows, making a share of their symbols UNKNOWN. `numbers` is scratch, all -1.

    Symbols are numbered afresh, so that the batch's table needs only those that are present.
    Returns the new symbols, their starts, and the old symbol behind each new one.
    """
    starts = np.empty(len(rows) + 1, dtype=np.int64)
    starts[0] = 0
    for text, row in enumerate(rows):
        starts[text + 1] = starts[text] + sequences.starts[row + 1] - sequences.starts[row]
    symbols = np.empty(starts[-1], dtype=np.int32)
    present = np.empty(starts[-1], dtype=np.int32)
    count = 0
    state, threshold = np.uint64(seed), np.uint64(dropout * 2**24)
    for text, row in enumerate(rows):
        position = np.uint64(starts[text])
        for entry in entries(sequences.starts, row):
            symbol = np.uint32(sequences.symbols[entry])
            # Knuth's linear congruential generator, whose high bits are good enough for dropout.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            dropped = (symbol != BOUNDARY) & (state >> np.uint64(40) < threshold)
            symbol = np.uint32(UNKNOWN) if dropped else symbol
            # Which symbols are new cannot be predicted, so there is no branch on it.
            is_new = numbers[symbol] < 0
            numbers[symbol] += is_new * (count + 1)
            present[count] = symbol
            count += is_new
            symbols[position] = numbers[symbol]
            position += np.uint64(1)
    for number in range(count):
        numbers[present[number]] = -1
    return symbols, starts, present[:count]


@kernel
def push_through_winners(
    gradient: Floats,
    winners: Floats,
    symbols: Ids,
    starts: Indices,
    widths: Ids,
    blocks: Indices,
    embedding: Parameter,
    taps: Parameter,
    bias: Parameter,
) -> None:
    """Add to the gradients. After max-pooling, a filter answers for one window of a text only."""
    for unit, width in enumerate(widths):
        first_tap = blocks[unit // LANES] + unit % LANES
        for text in range(len(gradient)):
            if gradient[text, unit] == 0:
                continue
            bias.gradient[0, unit] += gradient[text, unit]
            slope = spread(gradient[text, unit])
            window = starts[text] + int(winners[text, unit])
            for offset in range(width):
                symbol = symbols[window + offset]
                tap = first_tap + offset * LANES
                for column in range(0, EMBEDDING_SIZE, LANES):
                    to_tap = slope * load(embedding.values, symbol, column)
                    to_symbol = slope * load(taps.values, tap, column)
                    to_tap += load(taps.gradient, tap, column)
                    to_symbol += load(embedding.gradient, symbol, column)
                    store(taps.gradient, tap, column, to_tap)
                    store(embedding.gradient, symbol, column, to_symbol)
