"""The peers at their best: fastText, and a LinearSVC tuned for each corpus on its training data."""

import ctypes
import re
import tempfile
import warnings
from contextlib import contextmanager
from itertools import product

import fasttext
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from services.numerics.folds import assign_folds, rarest_label

FASTTEXT_THRESHOLD = 0.2

_WORD = re.compile(r"\w+")
_ASCII_WORDS = bytes(
    code if code > 127 or chr(code).isalnum() else 32 for code in range(256)
).lower()
_VECTORISERS = (
    {},
    {"ngram_range": (1, 2), "min_df": 2},
    {"analyzer": "char_wb", "ngram_range": (1, 4), "min_df": 2},
)
_LONGEST_FOR_CHARACTERS = 300
_FEW_TEXTS = 100
_COSTS = (0.3, 1.0, 5.0)
_THRESHOLDS = np.linspace(-1.0, 0.2, 25)
_M_PERTURB = -6


def fasttext_line(text):
    """fastText splits on spaces only. This is the fastest way found to give it clean words."""
    return text.encode().translate(_ASCII_WORDS).decode()


def fasttext_line_by_regex(text):
    """The usual way, which is slower but also right for scripts other than Latin."""
    return " ".join(_WORD.findall(text.lower()))


def train_fasttext(rows, threads, **options):
    """One-against-all, with the settings that suit Reuters. Labels are `__label__<topic>`."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file, _zeroed_memory():
        for row in rows:
            print(
                *(f"__label__{topic}" for topic in row["topics"]),
                fasttext_line(row["text"]),
                file=file,
            )
        file.flush()
        settings = {"loss": "ova", "lr": 1.0, "epoch": 100, "dim": 50} | options
        return fasttext.train_supervised(file.name, thread=threads, verbose=0, **settings)


def predict_fasttext(model, texts, prepare=fasttext_line):
    """The labels of each text, and their probabilities."""
    return model.predict([prepare(text) for text in texts], k=-1, threshold=FASTTEXT_THRESHOLD)


@contextmanager
def _zeroed_memory():
    """On under ten threads fastText leaves part of its matrix unset, and may then meet a NaN."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_PERTURB, 0xFF)
    try:
        yield
    finally:
        libc.mallopt(_M_PERTURB, 0)


class TunedSvc:
    """LinearSVC on sublinear tf-idf, with the terms, cost and threshold of the best held-out F1."""

    def __init__(
        self, corpus, truth, costs=_COSTS, thresholds=_THRESHOLDS, vectorisers=_VECTORISERS
    ):
        """`truth` is (texts, topics)."""
        strata = rarest_label([np.flatnonzero(column) for column in truth.T], len(corpus))
        folds = assign_folds(corpus.fingerprints, 0, strata)
        # A small corpus needs every fold for a steady choice, and a large one only the first.
        tested = range(5 if truth.size < 100_000 and truth.shape[1] < 50 else 1)
        short = np.mean([len(text) for text in corpus.texts]) < _LONGEST_FOR_CHARACTERS
        balances = (None, "balanced") if len(tested) > 1 else (None,)
        best = -1.0
        for options in vectorisers if short else vectorisers[:2]:
            vectoriser = TfidfVectorizer(sublinear_tf=True, **options)
            if len(corpus) <= _FEW_TEXTS:
                vectoriser.set_params(min_df=1)
            matrix = vectoriser.fit_transform(corpus.texts)
            for cost, balance in product(costs, balances):
                margins = []
                for fold in tested:
                    seen = folds != fold
                    weights, biases = _fit(matrix[seen], truth[seen], cost, balance)
                    margins.append(matrix[~seen] @ weights + biases)
                held_out = np.vstack([truth[folds == fold] for fold in tested])
                f1, threshold = _best_threshold(np.vstack(margins), held_out, thresholds)
                if f1 > best:
                    best, chosen = f1, (matrix, truth, cost, balance)
                    self._vectoriser, self._threshold = vectoriser, threshold
        self._weights, self._biases = _fit(*chosen)

    def accept(self, texts):
        return self._vectoriser.transform(texts) @ self._weights + self._biases > self._threshold


def _fit(matrix, truth, cost, balance):
    weights, biases = np.zeros((matrix.shape[1], truth.shape[1])), np.full(truth.shape[1], -2.0)
    for topic in np.flatnonzero(truth.any(axis=0)):
        svc = LinearSVC(C=cost, class_weight=balance, dual=True, tol=0.01, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svc.fit(matrix, truth[:, topic])
        weights[:, topic], biases[topic] = svc.coef_[0], svc.intercept_[0]
    return weights, biases


def _best_threshold(margins, truth, thresholds):
    def micro_f1(accepted):
        return 2 * (accepted & truth).sum() / (accepted.sum() + truth.sum())

    return max((micro_f1(margins > threshold), threshold) for threshold in thresholds)
