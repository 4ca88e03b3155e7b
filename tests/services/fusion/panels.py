"""Simulated sources, and the few steps from items to answers."""

import numpy as np

from services.artifact import ignore_progress
from services.fusion.panel import Panel
from services.fusion.scorer import Scorer
from services.fusion.settings import FuseRequest, FusionSettings
from services.fusion.tables import compile_tables
from services.fusion.training import train


def simulate(count, accuracies, classes=2, soft=(), coverage=1.0, seed=0):
    """Labelled items from independent sources s0, s1, ...; those in `soft` give probabilities."""
    random = np.random.default_rng(seed)
    names = [f"c{y}" for y in range(classes)]
    items = []
    for item, label in enumerate(random.integers(classes, size=count).tolist()):
        outputs = {}
        for source in np.flatnonzero(random.random(len(accuracies)) < coverage).tolist():
            right = random.random() < accuracies[source]
            output = names[label if right else (label + random.integers(1, classes)) % classes]
            if source in soft:
                top = random.uniform(0.7, 1) if right else random.uniform(0.51, 0.85)
                output = dict.fromkeys(names, (1 - top) / (classes - 1)) | {output: top}
            outputs[f"s{source}"] = output
        items.append({"id": str(item), "label": names[label], "outputs": outputs})
    return items


def without_labels(items):
    return [item | {"label": None} for item in items]


def panel_of(items, **settings):
    return Panel.of(items, FusionSettings(**settings))


def fit(items, **settings):
    return train(panel_of(items, **settings), FusionSettings(**settings), None, ignore_progress)


def fuse(artifact, items, **options):
    return Scorer(compile_tables(artifact)).answer(FuseRequest(items=items, **options))


def fuse_one(artifact, outputs, **options):
    return fuse(artifact, [{"outputs": outputs}], **options)[0]


def error(artifact, items):
    results = fuse(artifact, items)
    return np.mean([a["label"] != b["label"] for a, b in zip(results, items, strict=True)])


def reports(artifact):
    return {report["source"]: report for report in artifact.metrics["sources"]}
