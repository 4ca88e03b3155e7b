"""Learning the linear weights: one SVM for each class against the rest of its task."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from services.artifact import Arrays, Progress
from services.linear.rows import Rows, column_counts
from services.linear.svm import Svm, balanced_costs, fit_svm
from services.multitask.labels import UNLABELLED, Labels
from services.multitask.learning.sampling import common_keys, read_sample
from services.multitask.linear.features import BLOCKS, PHRASE_BLOCKS, feature_keys
from services.multitask.linear.weighting import count_features, weigh
from services.multitask.tokens import join_starts, read_in_chunks
from services.numerics.arrays import Floats, Ids
from services.text.hashing import Keys, id_table

MOST_FEATURES = 2**19
MOST_WEIGHTS = 2**25
COST = 0.5
_SMOOTHING = 0.1


def learn_linear(
    texts: Sequence[str], labels: Labels, class_counts: Sequence[int], progress: Progress
) -> Arrays:
    """The arrays that `compile_linear` describes."""
    columns = sum(class_counts)
    keys = _choose_features(texts, min(MOST_FEATURES, MOST_WEIGHTS // columns))
    rows, rarities = _vectorise(texts, keys)
    weights = np.empty((columns, len(keys)), dtype=np.float32)
    biases = np.empty(columns, dtype=np.float32)
    svms = chain.from_iterable(map(partial(_fit_task, rows), labels.T, class_counts))
    for column, svm in enumerate(svms):
        weights[column], biases[column] = svm.weights, svm.bias
        progress((column + 1) / columns)
    arrays: Arrays = {"feature_keys": keys, "feature_rarities": rarities, "linear_biases": biases}
    return arrays | _quantise(weights)


def _fit_task(rows: Rows, truth: Ids, class_count: int) -> Iterator[Svm]:
    """An SVM for each class."""
    labelled = truth != UNLABELLED
    fit = partial(fit_svm, rows, variances=_prior_variances(rows, truth), tolerance=0.1, sweeps=3)
    for label in range(class_count):
        signs = (np.where(truth == label, 1, -1) * labelled).astype(np.int8)
        if class_count == 2:
            svm = fit(signs, costs=balanced_costs(signs, COST))
            yield from (svm, svm._replace(weights=-svm.weights, bias=-svm.bias))
            return
        # However rare a class is, its examples weigh as much as those of an average one.
        balance = labelled.sum() / class_count / max(np.sum(signs > 0), 1)
        yield fit(signs, costs=COST * np.where(signs > 0, balance, 1))


def _choose_features(texts: Sequence[str], most: int) -> Keys:
    """The commonest features. A phrase that occurs only once is noise; a word or gram is not."""
    features = feature_keys(read_sample(texts))
    is_phrase = np.isin(np.arange(len(features.starts) - 1) % BLOCKS, PHRASE_BLOCKS)
    is_phrase = np.repeat(is_phrase, np.diff(features.starts))
    phrases = common_keys(features.keys[is_phrase], most // 4, least_count=2)
    return np.concatenate([common_keys(features.keys[~is_phrase], most - len(phrases)), phrases])


def _vectorise(texts: Sequence[str], keys: Keys) -> tuple[Rows, Floats]:
    """The texts' rows, and each feature's inverse document frequency."""
    table = id_table(keys)
    starts, columns, counts = [], [], []
    for tokens in read_in_chunks(texts):
        chunk = count_features(feature_keys(tokens), table, len(keys))
        starts.append(chunk.starts)
        columns.append(chunk.columns)
        counts.append(chunk.values)
    blocks = Rows(join_starts(starts), np.concatenate(columns), np.concatenate(counts), len(keys))
    frequencies = column_counts(blocks, np.arange(blocks.height))
    rarities = (1 + np.log((1 + len(texts)) / (1 + frequencies))).astype(np.float32)
    return weigh(blocks, rarities), rarities


def _prior_variances(rows: Rows, truth: Ids) -> Floats:
    """More room for the weights of a feature that is typical of some class."""
    totals = column_counts(rows, np.flatnonzero(truth != UNLABELLED))
    largest_ratio = np.ones(rows.width, dtype=np.float32)
    for label in np.unique(truth[truth != UNLABELLED]):
        counts = column_counts(rows, np.flatnonzero(truth == label))
        inside, outside = counts + _SMOOTHING, totals - counts + _SMOOTHING
        ratio = (inside / inside.sum()) / (outside / outside.sum())
        np.maximum(largest_ratio, ratio, out=largest_ratio)
    variances: Floats = np.sqrt(1 + np.log(largest_ratio))
    return variances


def _quantise(weights: Floats) -> Arrays:
    """A byte a weight and a scale a feature. Most weights are zero, and take a bit."""
    scales = np.maximum(weights.max(axis=0), -weights.min(axis=0)) / 127
    weights /= np.maximum(scales, np.finfo(np.float32).tiny)
    levels = np.rint(weights, out=weights).astype(np.int8).T.ravel()
    return {
        "linear_scales": scales,
        "linear_nonzero": np.packbits(levels != 0),
        "linear_levels": levels[levels != 0],
    }
