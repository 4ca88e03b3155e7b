import numpy as np
import pytest
import scipy.sparse
from sklearn.svm import LinearSVC

from services.linear.rows import Rows
from services.linear.svm import balanced_costs, fit_svm

random = np.random.default_rng(0)
MATRIX = scipy.sparse.random_array((200, 30), density=0.2, format="csr", rng=random)
SIGNS = np.where(MATRIX @ random.normal(size=30) + random.normal(size=200) > 1, 1, -1).astype(
    np.int8
)
EXACT = {"tolerance": 1e-5, "sweeps": 50}


def test_it_solves_the_problem_that_liblinear_solves():
    variances, costs = random.uniform(0.2, 3, 30), balanced_costs(SIGNS, 0.5)
    svm = fit_svm(Rows.of(MATRIX), SIGNS, costs=costs, variances=variances, **EXACT)
    scaled = MATRIX.toarray() * np.sqrt(variances)
    peer = LinearSVC(C=0.5, class_weight="balanced", tol=1e-8, dual=False).fit(scaled, SIGNS)
    assert svm.margins(Rows.of(MATRIX)) == pytest.approx(peer.decision_function(scaled), abs=1e-3)


def test_rows_without_a_sign_count_for_nothing_even_in_a_warm_start():
    rows = Rows.of(MATRIX)
    signs = SIGNS * (np.arange(200) < 120)
    warm = fit_svm(rows, signs, duals=fit_svm(rows, SIGNS).duals, **EXACT)
    alone = fit_svm(Rows.of(MATRIX[:120]), SIGNS[:120], **EXACT)
    assert warm.weights == pytest.approx(alone.weights, abs=1e-3)
