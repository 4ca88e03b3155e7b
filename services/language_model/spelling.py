"""How likely a spelling is: an n-gram model whose sentences are words, and whose words are bytes.

With one probability for all unknown words, gibberish would look more fluent than prose.
"""

from collections.abc import Sequence

import numpy as np

from services.language_model.engine.histories import BOUNDARY, FIRST_WORD
from services.language_model.engine.members import n_gram
from services.language_model.engine.model import Layout
from services.language_model.engine.predictor import Predictor
from services.numerics.arrays import Doubles, Ids

SPELLING = Layout("interpolation", FIRST_WORD + 256, [n_gram(5)], [])

_SYMBOL_OF_BYTE = np.arange(FIRST_WORD, SPELLING.symbols, dtype=np.int32)
_SYMBOL_OF_BYTE[ord("\n")] = BOUNDARY


def spelled(words: Sequence[str]) -> Ids:
    return _SYMBOL_OF_BYTE.take(np.frombuffer("\n".join([*words, ""]).encode(), np.uint8))


def spelling_log_probabilities(speller: Predictor, words: Sequence[str]) -> Doubles:
    stream = spelled(words)
    starts = np.zeros(len(words), np.intp)
    starts[1:] = (stream == BOUNDARY).nonzero()[0][:-1] + 1
    return np.add.reduceat(speller.log_probabilities(stream), starts)
