import numpy as np
import pytest
from scipy.special import xlogy

from services.language_model.learning.classes import (
    best_class,
    count_bigrams,
    improved,
    random_classes,
)


def test_words_that_stand_in_the_same_places_share_a_class():
    random = np.random.default_rng(0)
    groups = np.arange(2, 32).reshape(3, 10)
    # Enough sentences for counts beyond the table of n log n.
    columns = [random.choice(group, 70_000) for group in groups]
    stream = np.column_stack([*columns, np.zeros(70_000)]).astype(np.int32).ravel()
    classes = improved(random_classes(33, 3, random), 3, count_bigrams(stream, 33), passes=4)
    assert sorted(classes[groups].tolist()) == [[1] * 10, [2] * 10, [3] * 10]
    assert classes[0] == 0
    assert classes[1] == classes[32] > 0


def test_a_word_goes_where_n_log_n_grows_most():
    def f(n):
        return xlogy(n, n)

    random = np.random.default_rng(0)
    pairs, totals = (
        random.integers(10**5, size=(2, 6, 6), dtype=np.int32),
        random.integers(10**5, size=6),
    )
    beside, gains = random.integers(3, size=(2, 6), dtype=np.int32), np.empty(6)
    best = best_class(pairs, totals, beside, 7, f(np.arange(2.0**16)), gains)
    expected = (f(pairs + beside[..., None]) - f(pairs)).sum(axis=(0, 1))
    expected -= 2 * (f(totals + 7) - f(totals))
    assert gains == pytest.approx(expected)
    assert best == 1 + expected[1:].argmax()
