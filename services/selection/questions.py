"""Which of the doubtful texts to ask about: those whose verdicts settle most of the others."""

import numpy as np

from services.linear.rows import Rows, entries, transpose
from services.numerics.arrays import Doubles, Floats, Indices
from services.numerics.kernels import kernel
from services.selection.index import take_rows

CANDIDATES = 100
NOISE = 0.3
DOUBT_SCALE = 0.3
_MOST_DESIGNED = 25


def most_telling(
    rows: Rows, candidates: Indices, margins: Floats, judged: Indices, count: int
) -> Indices:
    """Places among the candidates, which come most doubtful first.

    Margins are taken to vary together as their texts' cosine. Each pick is the one that most
    lowers the variance left in the candidates' margins, given the judged and the earlier picks.
    """
    size = min(len(candidates), CANDIDATES)
    texts = take_rows(rows, np.concatenate([candidates[:size], judged]))
    cosines = _cosines(texts, transpose(texts))
    across, known = cosines[size:, :size], cosines[size:, size:] + NOISE * np.eye(len(judged))
    covariance = cosines[:size, :size] - across.T @ np.linalg.solve(known, across)
    doubts = np.exp(-np.abs(margins[:size], dtype=np.float64) / DOUBT_SCALE)
    picks: list[int] = []
    for _ in range(min(count, size, _MOST_DESIGNED)):
        variances = covariance.diagonal() + NOISE
        gains = doubts * (covariance**2 @ doubts) / variances
        gains[picks] = -1
        picks.append(pick := int(gains.argmax()))
        covariance -= np.outer(covariance[pick], covariance[pick] / variances[pick])
    others = np.delete(np.arange(len(candidates)), picks)
    return np.concatenate([np.array(picks, np.int64), others])[:count]


@kernel
def _cosines(rows: Rows, by_term: Rows) -> Doubles:
    cosines = np.zeros((by_term.width, by_term.width))
    for row in range(by_term.width):
        for entry in entries(rows.starts, row):
            for posting in entries(by_term.starts, rows.columns[entry]):
                cosines[row, by_term.columns[posting]] += (
                    rows.values[entry] * by_term.values[posting]
                )
    return cosines
