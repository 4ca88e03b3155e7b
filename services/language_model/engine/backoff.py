"""The tables of a model that came as an ARPA file, with probabilities in place of counts.

For each order k it keeps `ngrams{k}`, a row of word ids for each n-gram with the last word last,
and their `probabilities{k}` and `backoffs{k}`, both as logarithms to base 10.
"""

from typing import NamedTuple

import numpy as np

from services.artifact import Arrays, checked_array, require
from services.language_model.engine.hash_table import Keys, extend_all, table_of
from services.language_model.engine.members import n_gram
from services.language_model.engine.model import Model
from services.language_model.engine.smoothing import LevelTables
from services.language_model.engine.trees import Unsigned
from services.numerics.arrays import Floats

_REACH = 37  # Of float32, in powers of ten.


class Section(NamedTuple):
    """The n-grams of one order."""

    ngrams: Unsigned
    probabilities: Floats
    backoffs: Floats


def section_arrays(section: Section) -> Arrays:
    order = section.ngrams.shape[1]
    return {f"{name}{order}": array for name, array in section._asdict().items()}


def sections_of(model: Model) -> list[Section]:
    order = len(model.layout.chains[0].features) + 1
    require(model.layout.chains == [n_gram(order)], "it is no n-gram model")
    sections = []
    for length in range(1, order + 1):
        ngrams = model.unsigned(f"ngrams{length}", None, length, below=model.layout.symbols)
        probabilities = checked_array(model.arrays, f"probabilities{length}", "f4", len(ngrams))
        backoffs = checked_array(model.arrays, f"backoffs{length}", "f4", len(ngrams))
        sections.append(Section(ngrams, probabilities, backoffs))
    return sections


def backoff_tables(model: Model) -> tuple[Floats, list[LevelTables]]:
    """The unigram, and the levels above it."""
    sections = sections_of(model)
    unigram = np.full(model.layout.symbols, 10.0**-_REACH, np.float32)
    unigram[sections[0].ngrams[:, 0]] = _linear(sections[0].probabilities, most=0)
    return unigram, [_level(sections, depth) for depth in range(1, len(sections))]


def _level(sections: list[Section], depth: int) -> LevelTables:
    # A look-up stops at the first context that it misses, and a pruned file may lack the shorter
    # forms of a context. So all of those are entered first, with a weight of 1.
    implied = [_keys(section.ngrams[:, :-1], depth) for section in sections[depth:]]
    implied += [_keys(section.ngrams, depth) for section in sections[depth:-1]]
    listed, events = sections[depth - 1], sections[depth]
    contexts = np.concatenate([*implied, _keys(listed.ngrams, depth)])
    rests = np.ones(len(contexts), np.float32)
    rests[len(rests) - len(listed.backoffs) :] = _linear(listed.backoffs, most=_REACH)
    event_keys = extend_all(implied[0], events.ngrams[:, -1])
    shares = _linear(events.probabilities, most=0)
    return LevelTables(table_of(contexts, rests), table_of(event_keys, shares))


def _keys(contexts: Unsigned, depth: int) -> Keys:
    """Of the last `depth` words of each row."""
    keys = np.zeros(len(contexts), np.uint64)
    for back in range(1, depth + 1):
        extend_all(keys, contexts[:, -back])
    return keys


def _linear(logarithms: Floats, most: int) -> Floats:
    return np.asarray(10 ** logarithms.clip(-_REACH, most), np.float32)
