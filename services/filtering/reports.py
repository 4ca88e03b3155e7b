"""What a stored filter can tell about itself, without scoring anything."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from services.artifact import Artifact
from services.errors import NotFoundError, listed
from services.filtering.cohort import Cohort, cohort_arrays, read_held_out
from services.filtering.held_out import HeldOut
from services.filtering.results import CurvePoint, Mistake, TermPart, TermReport, TopicReport
from services.filtering.tally import CONDITIONS, PRESENT, PROMINENCE
from services.numerics.arrays import Doubles
from services.schema import Json

MAX_TERMS = 2000
MAX_MISTAKES = 100
CURVE_POINTS = 100
_FEW_TEXTS = 10


def topics(details: Json) -> list[TopicReport]:
    """Each topic's threshold and held-out figures, by name."""
    reports: list[TopicReport] = details["topics"]
    return reports


def terms(artifact: Artifact, topic: str) -> list[TermReport]:
    """A topic's strongest terms, for or against, whichever learners their weight comes from."""
    number, place = _find(artifact, topic)
    cohort = Cohort.read(artifact, number)
    hypotheses = [row for row in artifact.hypotheses if row.topic == topic]
    numbers = cohort.terms.find([row.term for row in hypotheses])
    weights = np.zeros_like(cohort.mean_values)
    tail_terms, tail_weights = cohort.tail.row(place)
    weights[tail_terms, PROMINENCE] = tail_weights
    slight = weights[:, PROMINENCE].copy()
    parts: dict[int, list[TermPart]] = defaultdict(list)
    for term, (_, _, condition, learner, confidence) in zip(numbers, hypotheses, strict=True):
        if term is not None:
            weights[term, CONDITIONS.index(condition)] += confidence
            parts[term].append(
                {"condition": condition, "learner": learner, "confidence": confidence}
            )
    totals = (weights * cohort.mean_values).sum(axis=1)
    strengths = np.abs(totals) * cohort.text_counts / (cohort.text_counts + _FEW_TEXTS)
    count = min(int(np.count_nonzero(strengths)), MAX_TERMS)
    reports: list[TermReport] = []
    for term in np.argsort(-strengths, kind="stable")[:count].tolist():
        if weight := float(slight[term]):
            condition = CONDITIONS[PROMINENCE]
            parts[term].append({"condition": condition, "learner": "linear", "confidence": weight})
        reports.append(
            {
                "term": cohort.terms.spell(term),
                "condition": CONDITIONS[PRESENT],
                "confidence": float(totals[term]),
                "texts": int(cohort.text_counts[term]),
                "strength": float(strengths[term]),
                "parts": parts[term],
            }
        )
    return reports


def curve(artifact: Artifact, topic: str) -> list[CurvePoint]:
    """Held-out precision and recall, from the highest threshold down."""
    record, place = _held_out(artifact, topic)
    _, probabilities, verdicts = record.entries(place)
    positives, judged = np.sort(probabilities[verdicts > 0]), np.sort(probabilities[verdicts != 0])
    # Below the least recorded probability, the irrelevant texts were not counted.
    levels = np.unique(positives[positives >= record.floors[place]])[::-1]
    steps = np.linspace(0, len(levels) - 1, min(len(levels), CURVE_POINTS))
    levels = levels[steps.round().astype(np.int64)]
    hits = len(positives) - np.searchsorted(positives, levels)
    accepted = len(judged) - np.searchsorted(judged, levels)
    return [
        {"threshold": level, "precision": hit / count, "recall": hit / len(positives)}
        for level, hit, count in zip(levels.tolist(), hits.tolist(), accepted.tolist(), strict=True)
    ]


def mistakes(artifact: Artifact, topic: str) -> list[Mistake]:
    """The held-out decisions that went most against their verdicts. Many are slips of labelling."""
    record, place = _held_out(artifact, topic)
    texts, probabilities, verdicts = record.entries(place)
    threshold = next(
        each["threshold"] for each in topics(artifact.details) if each["topic"] == topic
    )
    relevant = verdicts > 0
    wrong = np.flatnonzero((verdicts != 0) & ((probabilities >= np.float32(threshold)) != relevant))
    order = np.argsort(-np.abs(relevant[wrong] - probabilities[wrong]), kind="stable")
    return [
        {
            "id": record.ids[texts[entry]],
            "relevant": bool(relevant[entry]),
            "probability": float(probabilities[entry]),
        }
        for entry in wrong[order[:MAX_MISTAKES]]
    ]


def held_out_probabilities(
    artifact: Artifact, topic: str, fingerprints: NDArray[np.uint64]
) -> Doubles:
    """What the topic gave these texts while they were held out; NaN if it never saw them."""
    record, place = _held_out(artifact, topic)
    texts, recorded, _ = record.entries(place)
    probabilities = np.full(len(record.ids), record.rest[place], dtype=np.float64)
    probabilities[texts] = recorded
    order = np.argsort(record.fingerprints)
    nearest = order.take(np.searchsorted(record.fingerprints[order], fingerprints), mode="clip")
    return np.where(record.fingerprints[nearest] == fingerprints, probabilities[nearest], np.nan)


def _held_out(artifact: Artifact, topic: str) -> tuple[HeldOut, int]:
    number, place = _find(artifact, topic)
    size = len(artifact.details["cohorts"][number])
    return read_held_out(cohort_arrays(artifact, number), size), place


def _find(artifact: Artifact, topic: str) -> tuple[int, int]:
    """A topic's cohort, and its place there."""
    for number, members in enumerate(artifact.details["cohorts"]):
        if topic in members:
            return number, members.index(topic)
    known = (report["topic"] for report in topics(artifact.details))
    raise NotFoundError(f"The filter has no topic {listed([topic])}. It has {listed(known)}.")
