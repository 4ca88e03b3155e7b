import numpy as np
import pytest
import scipy.sparse

from services.filtering.packing import pack_weights
from services.filtering.tally import HOLDS, tally_terms
from services.filtering.weights import add_up, contributions
from services.linear.rows import Rows
from services.text.words import read_words
from tests.services.filtering.stories import stories


@pytest.mark.parametrize(("outputs", "density"), [(1, 0.5), (33, 0.05), (736, 0.03), (200, 0.001)])
def test_dense_and_posted_rows_add_up_to_the_matrix_product(outputs, density):
    random = np.random.default_rng(0)
    tally = tally_terms(read_words(["", *(story["text"] for story in stories(20))]))
    keys = np.unique(tally.keys)[::2].copy()
    shape = outputs, len(keys), 5
    weights = random.normal(size=shape) * (random.random(shape) < density)
    stumps = (weights * HOLDS.any(axis=0)).reshape(outputs, -1)
    packed = pack_weights(
        keys, *(Rows.of(scipy.sparse.csr_array(m)) for m in (weights[..., 0], stumps))
    )
    biases = random.random(packed.dense.shape[1], dtype=np.float32)

    totals, known = add_up(tally, packed, biases)

    for text, total in enumerate(totals):
        terms = slice(*tally.offsets[text : text + 2])
        values = HOLDS[tally.states[terms]].astype(float)
        values[:, 0] = tally.prominence[terms]
        matches = tally.keys[terms, None] == keys
        expected = np.tensordot(weights, matches.T @ values) + biases[:outputs]
        assert total[:outputs] == pytest.approx(expected, abs=2e-3)
        assert known[text] == matches[: tally.word_counts[text]].sum()
        own = np.arange(terms.start, terms.stop)
        added = contributions(tally, packed, own, np.full(len(own), outputs - 1))
        assert added == pytest.approx((matches @ weights[-1] * values).sum(axis=1), abs=1e-3)
