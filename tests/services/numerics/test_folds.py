import numpy as np

from services.numerics.folds import FOLDS, assign_folds, rarest_label


def test_copies_share_a_fold():
    folds = assign_folds(np.tile(np.arange(50, dtype=np.uint64), 3), seed=1).reshape(3, 50)
    assert (folds == folds[0]).all()
    assert np.bincount(folds[0]).tolist() == [10] * FOLDS


def test_a_rare_label_is_spread_over_the_folds():
    rare = np.arange(FOLDS) * 7
    strata = rarest_label([rare, np.arange(60)], 100)
    folds = assign_folds(np.arange(100, dtype=np.uint64), 0, strata)
    assert len(set(folds[rare])) == FOLDS
