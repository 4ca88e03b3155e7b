"""Scoring with the linear weights."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from services.artifact import Arrays, checked_array, require
from services.linear.rows import Rows, entries
from services.multitask.linear.features import feature_keys
from services.multitask.linear.weighting import count_features, weigh
from services.multitask.tokens import Tokens, Unit
from services.numerics.arrays import Floats
from services.numerics.intrinsics import prefetch
from services.numerics.kernels import kernel
from services.numerics.lanes import LANES, load, spread, store, whole_lanes
from services.text.hashing import id_table


def compile_linear(arrays: Arrays, columns: int) -> Arrays:
    """Check and unpack what an artifact keeps of the linear weights.

    The weight of feature f in column c is `linear_scales[f]` times a level. Bit f * columns + c of
    `linear_nonzero` says whether that level is the next of `linear_levels`, or zero.
    """
    keys = checked_array(arrays, "feature_keys", np.int64, None)
    rarities = checked_array(arrays, "feature_rarities", np.float32, len(keys))
    require((rarities >= 1).all(), "a feature's rarity is below 1")
    cells = len(keys) * columns
    bits = checked_array(arrays, "linear_nonzero", np.uint8, -(-cells // 8))
    nonzero = np.unpackbits(bits, count=cells).view(np.bool_).reshape(len(keys), columns)
    levels = np.zeros((len(keys), whole_lanes(columns)), dtype=np.int8)
    kept = checked_array(arrays, "linear_levels", np.int8, int(np.count_nonzero(nonzero)))
    levels[:, :columns][nonzero] = kept
    return {
        "feature_table": id_table(keys),
        "feature_rarities": rarities,
        "linear_levels": levels,
        "linear_scales": checked_array(arrays, "linear_scales", np.float32, len(keys)),
        "linear_biases": checked_array(arrays, "linear_biases", np.float32, columns),
    }


def linear_scores(tables: Arrays, tokens: Mapping[Unit, Tokens]) -> Floats:
    """(texts, columns): each SVM's margin."""
    levels, biases = tables["linear_levels"], tables["linear_biases"]
    counts = count_features(feature_keys(tokens), tables["feature_table"], len(levels))
    rows = weigh(counts, tables["feature_rarities"])
    return _add_levels(rows, tables["linear_scales"], levels)[:, : len(biases)] + biases


@kernel
def _add_levels(rows: Rows, scales: Floats, levels: NDArray[np.int8]) -> Floats:
    """rows @ (scales[:, None] * levels). It overwrites the rows' values."""
    width = levels.shape[1]
    sums = np.empty((len(rows.starts) - 1, width), np.float32)
    for text in range(len(sums)):
        for entry in entries(rows.starts, text):
            feature = rows.columns[entry]
            rows.values[entry] *= scales[feature]
            prefetch(levels, feature * width)
            prefetch(levels, (feature + 1) * width - 1)
        for column in range(0, width, LANES):
            total = spread(0)
            for entry in entries(rows.starts, text):
                total += spread(rows.values[entry]) * load(levels, rows.columns[entry], column)
            store(sums, text, column, total)
    return sums
