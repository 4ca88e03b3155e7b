"""Whether fusing helps: its errors beside those of voting and of the best source."""

import math

import numpy as np
from numpy.typing import NDArray

from services.fusion.decoder import decode
from services.fusion.panel import Panel
from services.fusion.results import Comparison, ErrorRate
from services.fusion.voting import majority_vote, soft_vote
from services.numerics.arrays import Doubles
from services.numerics.intervals import wilson_interval

_CLEAR = 1.96  # standard errors
# An estimate takes the fusion's own posterior for the truth, by which it can only win.
_UNDECIDED = (
    "Only labels can show whether fusing beats the best source: these estimates take the "
    "sources' consensus for the truth, and so flatter the fusion."
)


def compare(
    panel: Panel, scores: Doubles, truth: Doubles, prior: Doubles, estimated: bool
) -> Comparison:
    """Judge scores against `truth`: one-hot labels or, for an estimate, a posterior.

    Whoever is silent on an item is taken to name the most frequent class.
    """
    outputs, items, fallback = panel.outputs, np.arange(len(panel)), prior.argmax()
    owners, ones = outputs.spread(items), np.ones(len(panel.sources))

    def mistakes(decisions: NDArray[np.intp]) -> Doubles:
        return np.asarray(1 - truth[items, decisions])

    def rate(wrong: Doubles) -> ErrorRate:
        interval = None if estimated else list(wilson_interval(float(wrong.sum()), len(wrong)))
        return {"error": float(wrong.mean()), "interval": interval}

    gains = truth[owners, outputs.stated] - truth[owners, fallback]
    best = int(np.bincount(outputs.sources, gains, len(ones)).argmax())
    decisions = np.full(len(panel), fallback)
    decisions[owners[outputs.sources == best]] = outputs.stated[outputs.sources == best]
    alone = mistakes(decisions)
    chosen = np.where(outputs.lengths, scores.argmax(axis=1), fallback)
    fused = mistakes(chosen)
    confusion = np.array([np.bincount(chosen, column, len(prior)) for column in truth.T], float)
    return {
        **rate(fused),
        "estimated": estimated,
        "majority": rate(mistakes(decode(majority_vote(prior, ones), outputs).argmax(axis=1))),
        "soft": rate(mistakes(decode(soft_vote(prior, ones), outputs).argmax(axis=1))),
        "best_source": {"source": panel.sources[best], **rate(alone)},
        "beats_best_source": None if estimated else bool(fused.sum() < alone.sum()),
        "verdict": _UNDECIDED if estimated else _verdict(fused, alone, panel.sources[best]),
        "confusion": by_name(confusion, panel.classes),
    }


def _verdict(fused: Doubles, alone: Doubles, source: str) -> str:
    figures = f"the best source, {source!r}: {fused.mean():.1%} error against {alone.mean():.1%}"
    gain = alone.sum() - fused.sum()
    verdict = f"Fusing {'beats' if gain > 0 else 'does not beat'} {figures}"
    # McNemar's test, on the items where just one of the two is wrong.
    if 0 < abs(gain) < _CLEAR * math.sqrt(np.abs(alone - fused).sum()):
        return f"{verdict}, which may be chance."
    return f"{verdict}."


def by_name(counts: Doubles, classes: list[str]) -> dict[str, dict[str, float]]:
    """Empty cells are left out, since with many classes they are nearly all."""
    named: dict[str, dict[str, float]] = {}
    counts = counts.round(1)
    for row, column in np.argwhere(counts).tolist():
        count = float(counts[row, column])
        named.setdefault(classes[row], {})[classes[column]] = (
            int(count) if count % 1 == 0 else count
        )
    return named
