import math
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from services.filtering.tally import HOLDS, tally_terms
from services.text.words import read_words

word_lists = st.lists(st.integers(0, 30).map("w{}".format), max_size=60)


def plain_tally(words):
    """The prominence and conditions of each word and then each pair, by first appearance."""
    counts = Counter(words)
    norm = math.hypot(*(1 + math.log(count) for count in counts.values()))
    lead = [(word, math.exp(-position / 40)) for position, word in enumerate(words[:160])]
    for term, count in (counts + Counter(pairwise(words))).items():
        share = sum(mass for word, mass in lead if word == term) / sum(mass for _, mass in lead)
        prominence = (1 + math.log(count)) / norm + 1.5 * math.sqrt(share)
        yield prominence, [False, True, count >= 2, count >= 4, term in words[:25]]


@given(st.lists(word_lists, max_size=5))
@example([[f"w{number % 700}" for number in range(3000)], ["w1"]])
def test_the_tally_matches_its_formula(texts):
    tally = tally_terms(read_words([" ".join(words) for words in texts]))
    for text, words in enumerate(texts):
        terms = slice(*tally.offsets[text : text + 2])
        expected = list(plain_tally(words))
        prominence = [value for value, _ in expected]
        assert tally.prominence[terms] == pytest.approx(prominence, rel=1e-4)
        assert HOLDS[tally.states[terms]].tolist() == [holds for _, holds in expected]
        assert tally.masses[text] == pytest.approx(sum(prominence), rel=1e-4)
        assert tally.word_counts[text] == len(set(words))
