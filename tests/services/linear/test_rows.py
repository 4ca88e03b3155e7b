import numpy as np
import pytest
import scipy.sparse

from services.linear import rows as sparse
from services.linear.rows import Rows

random = np.random.default_rng(0)
DENSE = (random.random((12, 7)) * (random.random((12, 7)) < 0.3)).astype(np.float32)
ROWS = Rows.of(scipy.sparse.csr_array(DENSE))


def dense(rows):
    parts = rows.values, rows.columns, rows.starts
    return scipy.sparse.csr_array(parts, shape=(rows.height, rows.width)).toarray()


def test_products_and_sums_match_numpy():
    chosen, weights = np.array([3, 0, 3, 11]), random.random(7, dtype=np.float32)
    assert sparse.products(ROWS, chosen, weights) == pytest.approx(DENSE[chosen] @ weights)
    assert sparse.add_rows(ROWS, chosen, chosen / 2) == pytest.approx(chosen / 2 @ DENSE[chosen])
    assert (sparse.column_counts(ROWS, chosen) == (DENSE[chosen] > 0).sum(axis=0)).all()


def test_reshaping_matches_numpy():
    row_mask, column_mask = np.arange(12) % 3 > 0, np.arange(7) % 2 == 0
    part = sparse.submatrix(ROWS, row_mask, column_mask)
    assert (dense(part) == (DENSE * row_mask[:, None])[:, column_mask]).all()
    assert (dense(sparse.transpose(ROWS)) == DENSE.T).all()
    assert (dense(sparse.stack_rows([ROWS, ROWS])) == np.vstack([DENSE, DENSE])).all()
