"""Tokens to the numbered symbols that a network reads."""

import numpy as np

from services.multitask.network.pooling import BOUNDARY, FIRST_SYMBOL, MARGIN, UNKNOWN, Sequences
from services.multitask.tokens import Tokens, Unit
from services.numerics.arrays import Ids, Indices
from services.numerics.kernels import kernel
from services.text.hashing import MISSING, KeyTable, find

MOST_SYMBOLS: dict[Unit, int] = {"characters": 4000, "words": 20_000}
MOST_TOKENS = 1000
"""A network reads this many characters, and this many words, of a text."""


def encode(tokens: Tokens, symbol_of_key: KeyTable) -> Sequences:
    """The key with id i in the table becomes symbol FIRST_SYMBOL + i."""
    room = len(tokens.keys) + (1 + MARGIN) * len(tokens.starts)
    symbols, starts = np.empty(room, np.int32), np.empty_like(tokens.starts)
    _encode(tokens, symbol_of_key, symbols, starts)
    return Sequences(symbols[: starts[-1]], starts)


@kernel
def _encode(tokens: Tokens, table: KeyTable, symbols: Ids, starts: Indices) -> None:
    starts[0] = 0
    for text in range(len(starts) - 1):
        keys = tokens.keys[tokens.starts[text] : tokens.starts[text + 1]][:MOST_TOKENS]
        starts[text + 1] = starts[text] + 1 + len(keys) + MARGIN
        sequence = symbols[starts[text] : starts[text + 1]]
        sequence.fill(BOUNDARY)
        for position, key in enumerate(keys):
            number = find(table, key)
            sequence[1 + position] = UNKNOWN if number == MISSING else FIRST_SYMBOL + number
