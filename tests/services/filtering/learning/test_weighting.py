import numpy as np
import pytest
from scipy.sparse import csr_matrix

from services.filtering.learning.weighting import Weigher, log_ratios
from services.linear.rows import Rows


def test_log_ratios_match_their_formula():
    positives, negatives = np.array([[9, 0, 0, 3, 0], [2, 1, 400, 90, 0]], dtype=np.float32)
    judged = positives + negatives
    lifts = [
        (counts + 0.1) / (judged * counts.sum() / judged.sum() + 0.1)
        for counts in (positives, negatives)
    ]
    ratios = log_ratios(positives, judged)
    assert ratios == pytest.approx(np.log(lifts[0] / lifts[1]), abs=1e-5)
    assert ratios[0] > 0 == ratios[4] > ratios[1] > ratios[2]


@pytest.mark.parametrize("telling", [False, True])
def test_held_out_scores_find_a_real_term_but_not_chance(telling):
    random = np.random.default_rng(0)
    signs = random.choice(np.array([-1, 0, 1], dtype=np.int8), 900)
    present = random.random((900, 3000)) < 0.005
    present[:, 0] = telling & (signs > 0)
    folds = (np.arange(900) % 5).astype(np.int8)
    judged = signs != 0
    for line in Weigher(Rows.of(csr_matrix(present)), 2000, folds).fit(signs):
        seen = present @ line.weights + line.bias
        assert np.corrcoef(seen[judged], signs[judged])[0, 1] > 0.8
        held_out = np.corrcoef(line.held_out[judged], signs[judged])[0, 1]
        assert held_out > 0.3 if telling else abs(held_out) < 0.15
