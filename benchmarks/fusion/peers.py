"""What a team would use instead. Each takes calibration and test rows, and names test classes."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold

from benchmarks.fusion.tables import Table


def _prior(table: Table, rows: np.ndarray) -> np.ndarray:
    counts = np.bincount(table.labels[rows], minlength=len(table.classes)) + 1
    return counts / counts.sum()


def _vote(shares: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Ties, and items on which all are silent, go to the more frequent class."""
    return (shares.sum(axis=1) + 1e-9 * prior).argmax(axis=1)


def majority(table: Table, calibration: np.ndarray, test: np.ndarray) -> np.ndarray:
    return _vote(table.votes[test], _prior(table, calibration))


def soft_voting(table: Table, calibration: np.ndarray, test: np.ndarray) -> np.ndarray:
    return _vote(table.shares[test], _prior(table, calibration))


def best_source(table: Table, calibration: np.ndarray, test: np.ndarray) -> np.ndarray:
    """The source that is right most often in calibration; silence means the most frequent class."""
    answers = (table.votes + 1e-9 * _prior(table, calibration)).argmax(axis=2)
    right = answers[calibration] == table.labels[calibration, None]
    return answers[test, right.sum(axis=0).argmax()]


def dawid_skene(table: Table, calibration: np.ndarray, test: np.ndarray) -> np.ndarray:
    """EM on calibration and test items together, with the known labels held fixed."""
    votes = table.votes[np.concatenate([calibration, test])]
    flat = votes.reshape(len(votes), -1)
    known = np.eye(len(table.classes))[table.labels[calibration]]
    belief = votes.sum(axis=1) + 1e-9
    for _ in range(50):
        belief /= belief.sum(axis=1, keepdims=True)
        belief[: len(known)] = known
        counts = (flat.T @ belief).reshape(*votes.shape[1:], -1) + 0.1
        channels = np.log(counts / counts.sum(axis=1, keepdims=True))
        logits = flat @ channels.reshape(flat.shape[1], -1) + np.log(belief.sum(axis=0) + 1)
        belief = np.exp(logits - logits.max(axis=1, keepdims=True))
    return belief[len(known) :].argmax(axis=1)


def features(table: Table) -> np.ndarray:
    return table.shares.reshape(len(table.labels), -1)


def tuned_stacker(table: Table, calibration: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Logistic regression on the outputs, with C chosen by log-loss over three folds."""
    inputs, labels = features(table), table.labels

    def fit(c, rows):
        return LogisticRegression(C=c, max_iter=1000).fit(inputs[rows], labels[rows])

    def loss(c, fitted, held):
        if len(set(labels[fitted])) < 2:
            return 0.0
        model = fit(c, fitted)
        # A rare class may be absent from a fold, which scikit-learn's own search cannot score.
        posterior = np.full((len(held), len(table.classes)), 1e-6)
        posterior[:, model.classes_] += model.predict_proba(inputs[held])
        posterior /= posterior.sum(axis=1, keepdims=True)
        return log_loss(labels[held], posterior, labels=range(len(table.classes)))

    folds = [(calibration[a], calibration[b]) for a, b in KFold(3).split(calibration)]
    best = min((0.1, 1, 10, 100), key=lambda c: sum(loss(c, *fold) for fold in folds))
    return fit(best, calibration).predict(inputs[test])


PEERS = {
    "majority": majority,
    "soft voting": soft_voting,
    "best source": best_source,
    "Dawid-Skene": dawid_skene,
    "tuned stacker": tuned_stacker,
}
