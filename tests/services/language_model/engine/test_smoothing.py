"""Counting, smoothing and looking up, against Kneser-Ney written out with dictionaries."""

import math
from collections import Counter

import numpy as np
import pytest

from services.language_model.engine.histories import histories
from services.language_model.engine.smoothing import FALLBACK_DISCOUNTS, estimated_discounts
from services.language_model.learning.counting import count_tree
from tests.services.language_model.examples import column_of, sentences, trained


def ngrams_of(line, order):
    words = ["<s>", *line.split(), "</s>"]
    return [tuple(words[max(0, end - order) : end]) for end in range(2, len(words) + 1)]


def plain_kneser_ney(lines, order):
    counts = Counter(ngram for line in lines for ngram in ngrams_of(line, order))
    for length in range(order, 1, -1):
        counts.update([ngram[1:] for ngram in counts if len(ngram) == length])
    discounts, totals, freed = {}, Counter(), Counter()
    for length in range(1, order + 1):
        n = Counter(count for ngram, count in counts.items() if len(ngram) == length)
        found = [
            k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3) if n[k]
        ]
        discounts[length] = [
            0,
            *(found if len(found) == 3 and min(found) > 0 else FALLBACK_DISCOUNTS),
        ]
    for ngram, count in counts.items():
        totals[ngram[:-1]] += count
        freed[ngram[:-1]] += discounts[len(ngram)][min(count, 3)]
    vocabulary = 1 + sum(len(ngram) == 1 for ngram in counts)

    def probability(ngram):
        lower = probability(ngram[1:]) if len(ngram) > 1 else 1 / vocabulary
        if not totals[ngram[:-1]]:
            return lower
        kept = counts[ngram] - discounts[len(ngram)][min(counts[ngram], 3)]
        return (kept + freed[ngram[:-1]] * lower) / totals[ngram[:-1]]

    return lambda line: sum(math.log(probability(ngram)) for ngram in ngrams_of(line, order))


@pytest.mark.parametrize("order", range(1, 7))
def test_kneser_ney_follows_its_formula(order):
    lines, fresh = [*sentences(400), "one"], [*sentences(50, seed=1), "one", "new words here"]
    model = trained(lines, method="kneser-ney", order=order, tokenizer="whitespace", spelling=False)
    expected = list(map(plain_kneser_ney(lines, order), fresh))
    assert column_of(model, fresh) == pytest.approx(expected, rel=1e-6)


def test_discounts_come_from_counts_of_counts():
    counts = np.repeat([1, 2, 3, 4, 9], [60, 20, 10, 5, 3])
    assert estimated_discounts(counts) == pytest.approx([0.6, 1.1, 1.8])
    assert estimated_discounts(counts, modified=False) == pytest.approx([0.6] * 3)
    assert estimated_discounts(2 * counts) is None


def test_a_history_stops_at_the_start_of_its_sentence():
    stream = np.array([5, 6, 0, 7, 8, 9, 0], np.int32)
    whole = histories(stream, 0, 7)
    assert whole[:4].tolist() == [
        [5, 6, 0, 7, 8, 9, 0],
        [0, 5, 6, 0, 7, 8, 9],
        [0, 0, 5, 0, 0, 7, 8],
        [0, 0, 0, 0, 0, 0, 7],
    ]
    assert (histories(stream, 2, 6) == whole[:, 2:6]).all()


def test_inner_nodes_count_children_and_leaves_count_rows():
    rows = np.array([[5, 0, 0], [5, 0, 0], [5, 7, 8], [5, 7, 8], [5, 7, 9], [0, 5, 0]], np.int32)
    tree = count_tree(list(rows.T.copy()))
    assert [nodes.symbols.tolist() for nodes in tree] == [[0, 5], [5, 0, 7], [0, 8, 9]]
    assert [nodes.counts.tolist() for nodes in tree] == [[1, 2], [1, 2, 2], [1, 2, 1]]
