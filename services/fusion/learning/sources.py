"""What each source is worth to a trained fusion."""

import numpy as np

from services.fusion.comparison import by_name
from services.fusion.decoder import Decoder, contributions
from services.fusion.learning.consensus import expected_confusion
from services.fusion.panel import Panel
from services.fusion.results import SourceReport
from services.numerics.arrays import Doubles, Ids


def describe_sources(
    panel: Panel, sample: Panel, decoder: Decoder, beliefs: Doubles | None
) -> list[SourceReport]:
    """Confusions are the labels' or, given the sample's `beliefs`, expected ones."""
    outputs, count = sample.outputs, len(panel.sources)
    confusion = panel.confusion if beliefs is None else expected_confusion(outputs, beliefs, count)
    added = contributions(decoder, outputs)
    answers = np.maximum(np.bincount(outputs.sources, minlength=count), 1)
    reach = np.bincount(outputs.sources, np.ptp(added, axis=1), count) / answers
    # Below chance, a source is right less often than its answers would be in another order.
    right, judged = confusion.trace(axis1=1, axis2=2), confusion.sum(axis=(1, 2))
    chance = (confusion.sum(axis=1) * confusion.sum(axis=2)).sum(axis=1) / np.maximum(judged, 1)
    support = added[np.arange(len(added)), outputs.stated] - added.mean(axis=1)
    inverted = (chance - right > np.sqrt(chance)) & (
        np.bincount(outputs.sources, support, count) < 0
    )
    return [
        {
            "source": name,
            "answered": int(panel.statements[source].sum()),
            "accuracy": float(right[source] / judged[source]) if judged[source] else None,
            "weight": float(reach[source] / (reach.sum() or 1)),
            "inverted": bool(inverted[source]) and beliefs is None,
            "confusion": by_name(confusion[source].T, panel.classes),
        }
        for source, name in enumerate(panel.sources)
    ]


def repeating_groups(originals: Ids, sources: list[str]) -> list[list[str]]:
    groups = np.flatnonzero(np.bincount(originals) > 1)
    return [[sources[member] for member in np.flatnonzero(originals == first)] for first in groups]
