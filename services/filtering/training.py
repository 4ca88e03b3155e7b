"""Training a filter: choose the topics, learn them, and join them to those that carry over."""

import numpy as np
from numpy.typing import NDArray

from services.artifact import Artifact, Hypothesis, Progress, stage, within
from services.corpus import Corpus
from services.errors import InvalidError, TooLargeError, listed
from services.filtering.carrying import carry_over
from services.filtering.cohort import Cohort, Details, prefix
from services.filtering.figures import count_decisions, measure, summarise
from services.filtering.held_out import record_held_out
from services.filtering.learning.features import extract_features
from services.filtering.learning.stages import MAX_RIVALS, learn
from services.filtering.learning.thresholds import choose_thresholds, examples_needed, is_met
from services.filtering.listing import log_odds
from services.filtering.results import TopicReport
from services.filtering.settings import FilterSettings
from services.linear.rows import stack_rows
from services.numerics.folds import FOLDS, assign_folds, rarest_label
from services.text.words import TEXT_VERSION

MAX_VERDICTS = 10**9
_READING_SHARE = 0.1


def train(
    data: Corpus, settings: FilterSettings, previous: Artifact | None, progress: Progress
) -> Artifact:
    topics, verdicts, skipped = _choose_topics(data, settings)
    carried = carry_over(previous if settings.topics else None, topics, settings.language)
    cohort, hypotheses, reports = _train_cohort(data, topics, verdicts, settings, progress)
    details: Details = {
        "text_version": TEXT_VERSION,
        "language": settings.language,
        "topics": sorted(carried.reports + reports, key=lambda report: report["topic"]),
        "cohorts": [*carried.cohorts, [*topics]],
    }
    arrays = carried.arrays | cohort.to_arrays(len(carried.cohorts))
    trained_on = [within(prefix(n), arrays)["fingerprints"] for n in range(len(details["cohorts"]))]
    metrics = summarise(details["topics"]) | {
        "topics": len(details["topics"]),
        "documents": len(cohort.held_out.ids),
        "outdated": any(report["outdated"] for report in details["topics"]),
        "skipped": skipped,
    }
    progress(1.0)
    return Artifact(
        settings=settings.model_dump(mode="json"),
        metrics=metrics,
        details=dict(details),
        arrays=arrays | {"fingerprints": np.unique(np.concatenate(trained_on))},
        hypotheses=carried.hypotheses + hypotheses,
        warnings=_explain_skipped(skipped) + _warn(reports, settings),
    )


def _choose_topics(
    data: Corpus, settings: FilterSettings
) -> tuple[list[str], NDArray[np.int8], dict[str, str]]:
    """The topics that can be learned, their verdicts, and why each of the others cannot."""
    if not data.topics:
        raise InvalidError(
            "No document with text has a topic or a judgement. Label some, then train again."
        )
    wanted = sorted(set(settings.topics or data.topics))
    if unknown := sorted(set(wanted) - set(data.topics)):
        raise InvalidError(
            f"The dataset has no topic {listed(unknown)}. It has {listed(data.topics)}."
        )
    if len(wanted) * len(data) > MAX_VERDICTS:
        raise TooLargeError(
            f"{len(wanted):,} topics times {len(data):,} documents is more than one training "
            f"holds ({MAX_VERDICTS:,}). Train some topics at a time, with `topics`."
        )
    verdicts, skipped = {}, {}
    for topic in wanted:
        signs = data.verdicts(topic)
        if signs.max() <= 0:
            skipped[topic] = "no document is judged relevant"
        elif signs.min() >= 0:
            skipped[topic] = "no document is judged irrelevant"
        else:
            verdicts[topic] = signs
    if not verdicts:
        raise InvalidError(
            " ".join(_explain_skipped(skipped)) + " A topic needs a relevant and an irrelevant "
            'document; `"topics": []` marks one as irrelevant.'
        )
    return list(verdicts), np.array(list(verdicts.values())), skipped


def _train_cohort(
    data: Corpus,
    topics: list[str],
    verdicts: NDArray[np.int8],
    settings: FilterSettings,
    progress: Progress,
) -> tuple[Cohort, list[Hypothesis], list[TopicReport]]:
    judged = np.flatnonzero(verdicts.any(axis=0))
    if len(judged) < len(data):
        verdicts = verdicts.take(judged, axis=1)
    texts = [data.texts[row] for row in judged.tolist()]
    fingerprints = data.fingerprints[judged]
    strata = rarest_label([np.flatnonzero(signs > 0) for signs in verdicts], len(texts))
    folds = assign_folds(fingerprints, settings.seed, strata)
    words_only = settings.method != "i-adaboost-plus"
    features = extract_features(texts, settings.language, words_only=words_only)
    progress(_READING_SHARE)
    scores, rivalry, logits = learn(
        topics, verdicts, folds, features, settings, stage(progress, _READING_SHARE, 1)
    )
    picked = [topic in data.picked for topic in topics]
    thresholds = choose_thresholds(settings.objective, logits, verdicts, picked)
    ids = [data.ids[row] for row in judged.tolist()]
    cohort = Cohort(
        features.terms,
        features.text_counts,
        features.mean_values,
        np.array([score.intercept for score in scores], dtype=np.float32),
        stack_rows([score.tail(features.terms.size) for score in scores]),
        record_held_out(logits, verdicts, thresholds, ids, fingerprints),
        rivalry,
    )
    hypotheses: list[Hypothesis] = []
    reports = []
    cuts = log_odds(np.array(thresholds))
    for index, topic in enumerate(topics):
        hypotheses += scores[index].hypotheses(topic, features)
        accepted = logits[index] >= cuts[index]
        reports.append(
            _report(topic, accepted, verdicts[index], thresholds[index], settings, data.picked)
        )
    return cohort, hypotheses, reports


def _report(
    topic: str,
    accepted: NDArray[np.bool_],
    signs: NDArray[np.int8],
    threshold: float,
    settings: FilterSettings,
    picked: frozenset[str],
) -> TopicReport:
    figures = measure(*count_decisions(accepted, signs))
    return {
        "topic": topic,
        "method": settings.method,
        "objective": settings.model_dump(include={"objective"})["objective"],
        "objective_met": is_met(settings.objective, figures),
        "threshold": threshold,
        "picked": topic in picked,
        "outdated": False,
        **figures,
    }


def _explain_skipped(skipped: dict[str, str]) -> list[str]:
    return [
        f"Skipped {listed(topic for topic in skipped if skipped[topic] == reason)}: {reason}."
        for reason in sorted(set(skipped.values()))
    ]


def _warn(reports: list[TopicReport], settings: FilterSettings) -> list[str]:
    warnings = []
    needed = max(FOLDS, examples_needed(settings.objective))
    if few := [report["topic"] for report in reports if report["positives"] < needed]:
        warnings.append(
            f"Fewer than {needed} relevant documents, too few to trust the threshold and the "
            f"held-out figures: {listed(few)}. Label more."
        )
    missed = [report["topic"] for report in reports if not report["objective_met"]]
    if missed and not isinstance(settings.objective, str):
        warnings.append(
            f"No threshold meets the objective on held-out documents: {listed(missed)}. "
            "Label more, or ask for less."
        )
    if settings.compete and len(reports) > MAX_RIVALS:
        warnings.append(f"More than {MAX_RIVALS} topics do not compete: each is scored alone.")
    return warnings
