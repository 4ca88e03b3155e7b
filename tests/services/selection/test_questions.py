import numpy as np

from services.selection.index import build_index
from services.selection.questions import DOUBT_SCALE, NOISE, most_telling
from tests.services.selection.piles import dense, make_pile

ROWS = build_index(make_pile([0.5, 0.5], 160)[0], "none").rows
MARGINS = np.linspace(0, 0.5, 150, dtype=np.float32)


def test_each_pick_removes_the_most_variance():
    candidates, judged = np.arange(30), np.arange(150, 160)
    points, doubts = dense(ROWS), np.exp(-MARGINS[:30] / DOUBT_SCALE)

    def variance(known):
        across = points[known] @ points[candidates].T
        among = points[known] @ points[known].T + NOISE * np.eye(len(known))
        return doubts @ (1 - np.diag(across.T @ np.linalg.inv(among) @ across))

    known = list(judged)
    for pick in most_telling(ROWS, candidates, MARGINS[:30], judged, 4):
        gains = {
            each: doubts[each] * (variance(known) - variance([*known, each]))
            for each in set(candidates) - set(known)
        }
        assert pick == max(gains, key=gains.get)
        known.append(pick)


def test_a_large_batch_is_filled_by_margin():
    picks = most_telling(ROWS, np.arange(150), MARGINS, np.arange(0), 140)
    assert sorted(picks) == list(range(140))
