"""Measuring a fusion on labelled items."""

from collections.abc import Iterable

import numpy as np

from services.errors import InvalidError
from services.fusion.comparison import compare
from services.fusion.panel import Panel
from services.fusion.results import Evaluation
from services.fusion.scorer import Scorer
from services.fusion.settings import Item


def evaluate(scorer: Scorer, items: Iterable[Item]) -> Evaluation:
    """Items without a label are passed over."""
    labelled = [item for item in items if item.get("label")]
    labels = [scorer.class_number(item["label"]) for item in labelled]
    if not labels:
        raise InvalidError("No item has a `label`, so there is nothing to measure. Add labels.")
    outputs = scorer.read(labelled)
    panel = Panel(scorer.sources, scorer.classes, outputs, np.array(labels, np.int32))
    posteriors = scorer.posteriors(outputs)
    truth = np.eye(len(scorer.classes))[labels]
    return {
        **compare(panel, posteriors, truth, scorer.prior, estimated=False),
        "items": len(labels),
        "log_loss": float(-np.log(np.maximum(posteriors[truth > 0], 1e-15)).mean()),
    }
