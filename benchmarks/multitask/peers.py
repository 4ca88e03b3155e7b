"""What people use today: one scikit-learn or fastText model for each task."""

import re
import tempfile

import fasttext
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

CHARACTER_RANGES = [(2, 5), (1, 3)]
_WORD = re.compile(r"\w+|[^\w\s]")


def vectoriser(character_range):
    """Word 1- and 2-grams, punctuation included, beside character n-grams."""
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=_WORD.pattern),
        TfidfVectorizer(ngram_range=character_range, sublinear_tf=True, analyzer="char_wb"),
    )


class PerTaskSvms:
    def __init__(self, vectors, labels, **settings):
        svms = [LinearSVC(tol=0.01, random_state=0, **settings) for _ in labels.T]
        self._svms = [svm.fit(vectors, task) for svm, task in zip(svms, labels.T, strict=True)]

    def predict(self, vectors):
        return np.column_stack([svm.predict(vectors) for svm in self._svms])


class PairSvm:
    """One class for each combination of labels."""

    def __init__(self, vectors, labels, **settings):
        self._pairs, numbers = np.unique(labels, axis=0, return_inverse=True)
        self._svm = PerTaskSvms(vectors, numbers[:, None], **settings)

    def predict(self, vectors):
        return self._pairs[self._svm.predict(vectors)[:, 0]]


class PerTaskFastText:
    """With word pairs and subwords."""

    def __init__(self, texts, labels):
        self._models = [self._train(self._lines(texts), task) for task in labels.T]

    def predict(self, texts):
        lines = self._lines(texts)
        answers = [model.predict(lines)[0] for model in self._models]
        return np.array(
            [[best.removeprefix("__label__") for (best,) in task] for task in answers]
        ).T

    @staticmethod
    def _lines(texts):
        return [" ".join(_WORD.findall(text.lower())) for text in texts]

    @staticmethod
    def _train(lines, labels):
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            pairs = zip(labels, lines, strict=True)
            file.writelines(f"__label__{label} {line}\n" for label, line in pairs)
            file.flush()
            size = {"dim": 50, "wordNgrams": 2, "minn": 2, "maxn": 4, "bucket": 500_000}
            return fasttext.train_supervised(file.name, epoch=50, lr=1, thread=1, verbose=0, **size)
