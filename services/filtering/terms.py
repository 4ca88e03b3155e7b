"""The terms of one training, as an artifact keeps them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.filtering.tally import pair_keys
from services.text.hashing import Keys, word_keys
from services.text.languages import stem_words


class Terms(NamedTuple):
    """Words, and then pairs of them. Feature 5 t + c is condition c on term t."""

    words: list[str]
    """Spelled as a person would recognise them."""
    pairs: NDArray[np.int32]
    """(pairs, 2): positions in `words`."""

    @property
    def size(self) -> int:
        return len(self.words) + len(self.pairs)

    def spell(self, term: int) -> str:
        if term < len(self.words):
            return self.words[term]
        first, second = self.pairs[term - len(self.words)].tolist()
        return f"{self.words[first]} {self.words[second]}"

    def find(self, spelled: list[str]) -> list[int | None]:
        """The opposite of `spell`, with None for what is not among the terms."""
        numbers = {word: number for number, word in enumerate(self.words)}
        parts = [tuple(numbers.get(word, -1) for word in term.split()) for term in spelled]
        wanted = np.flatnonzero(np.isin(self.pairs[:, 0], [part[0] for part in parts]))
        pairs = zip(map(tuple, self.pairs[wanted].tolist()), wanted.tolist(), strict=True)
        found = {pair: len(self.words) + number for pair, number in pairs}
        found |= {(number,): number for number in numbers.values()}
        return [found.get(part) for part in parts]

    def keys(self, language: str) -> Keys:
        keys = word_keys(stem_words(self.words, language))
        return np.concatenate([keys, pair_keys(keys[self.pairs[:, 0]], keys[self.pairs[:, 1]])])
