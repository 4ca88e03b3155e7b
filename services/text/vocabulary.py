"""Texts to a vocabulary and sequences of its ids, for training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Arrays, checked_array
from services.text.hashing import Numbering
from services.text.languages import stem_words
from services.text.words import read_words

_TEXTS_AT_ONCE = 512


class Vocabulary(NamedTuple):
    terms: list[str]
    """Stems, symbols and n-grams, by id."""
    spellings: list[str]
    """The commonest word behind each term, which a person will recognise."""


class Sequences(NamedTuple):
    """The terms of many texts, in order."""

    ids: NDArray[np.int32]
    follows: NDArray[np.bool_]
    """Whether a term makes a pair with the one before it: same text, and no overlap."""
    offsets: NDArray[np.int64]
    """The terms of text i are `offsets[i]:offsets[i + 1]`."""


def index_texts(texts: Sequence[str], language: str) -> tuple[Vocabulary, Sequences]:
    """Number every term of the texts. Common terms get low ids."""
    numbering = Numbering()
    spellings: list[str] = []
    ids, follows, lengths = [], [], [np.zeros(1, dtype=np.int64)]
    for first in range(0, max(len(texts), 1), _TEXTS_AT_ONCE):
        words = read_words(texts[first : first + _TEXTS_AT_ONCE])
        numbers, fresh = numbering.add(words.keys)
        spellings += words.spell(fresh)
        apart = np.zeros(len(numbers) + 1, dtype=np.bool_)
        apart[1:-1] = words.spans[1:, 0] >= words.spans[:-1, 1]
        apart[words.offsets] = False
        ids.append(numbers)
        follows.append(apart[:-1])
        lengths.append(np.diff(words.offsets))
    word_ids = np.concatenate(ids)
    counts = np.zeros(len(spellings), dtype=np.int64)
    np.add.at(counts, word_ids, 1)
    vocabulary, term_of_word = _join_by_stem(spellings, counts, language)
    offsets = np.concatenate(lengths).cumsum()
    return vocabulary, Sequences(term_of_word[word_ids], np.concatenate(follows), offsets)


def _join_by_stem(
    words: list[str], counts: NDArray[np.int64], language: str
) -> tuple[Vocabulary, NDArray[np.int32]]:
    order = np.argsort(-counts, kind="stable")
    common_first = [words[index] for index in order.tolist()]
    ids: dict[str, int] = {}
    term_ids = [ids.setdefault(stem, len(ids)) for stem in stem_words(common_first, language)]
    term_of_word = np.empty(len(words), dtype=np.int32)
    term_of_word[order] = term_ids
    commonest = np.unique(term_ids, return_index=True)[1].tolist()
    return Vocabulary(list(ids), [common_first[index] for index in commonest]), term_of_word


def words_to_array(words: Sequence[str]) -> NDArray[np.uint8]:
    """Words as an artifact keeps them: UTF-8, each followed by a line break."""
    return np.frombuffer("\n".join([*words, ""]).encode(), dtype=np.uint8).copy()


def words_from_array(arrays: Arrays, name: str) -> list[str]:
    encoded = checked_array(arrays, name, np.uint8, None).tobytes()
    return encoded.decode(errors="replace").split("\n")[:-1]
