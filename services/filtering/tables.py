"""From an artifact to the tables that score: every cohort's hypotheses and tail in one matrix."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from services.artifact import Arrays, Artifact, Hypothesis, Tables, prefixed, require
from services.filtering.cohort import MAX_CONFIDENCE, Cohort, prefix, read_details
from services.filtering.competition import Rivalry, familiarity
from services.filtering.listing import log_odds
from services.filtering.packing import pack_weights
from services.filtering.tally import CONDITIONS, PROMINENCE
from services.filtering.terms import Terms
from services.linear.rows import Rows, stack_rows
from services.numerics.arrays import Floats
from services.text.hashing import Numbering

_CONDITION_NUMBERS = {name: number for number, name in enumerate(CONDITIONS)}


def compile_tables(artifact: Artifact) -> Tables:
    """The outputs are the topics, cohort by cohort, and then each contest's familiarity."""
    details = read_details(artifact)
    language = details["language"]
    cohorts = [Cohort.read(artifact, number) for number in range(len(details["cohorts"]))]
    numbering = Numbering()
    numbers = [numbering.add(cohort.terms.keys(language))[0].view(np.uint32) for cohort in cohorts]
    stated = _read_hypotheses(artifact.hypotheses, numbering, language)
    topics: list[str] = []
    contests: list[int] = []
    biases, linear, stumps, familiar = [], [], [], []
    arrays: Arrays = {}
    for names, cohort, terms in zip(details["cohorts"], cohorts, numbers, strict=True):
        serving = {place: name for place, name in enumerate(names) if name is not None}
        for place, name in serving.items():
            features, confidences = stated.pop(name, (terms[:0], cohort.biases[:0]))
            is_linear = features % len(CONDITIONS) == PROMINENCE
            tail_terms, tail_weights = cohort.tail.row(place)
            weighed = np.append(features[is_linear] // len(CONDITIONS), terms[tail_terms])
            weights = np.append(confidences[is_linear], tail_weights)
            linear.append(Rows.single(weighed, weights, numbering.count))
            stumps.append(Rows.single(features[~is_linear], confidences[~is_linear], 0))
            biases.append(cohort.biases[place])
        if cohort.rivalry:
            worth = familiarity(cohort.text_counts)
            familiar.append(Rows.single(terms[worth > 0], worth[worth > 0], numbering.count))
            rivalry = _among(cohort.rivalry, list(serving))._asdict()
            arrays |= prefixed(prefix(len(contests)), rivalry)
            contests.append(len(topics))
        topics += serving.values()
    require(not stated, "a hypothesis belongs to none of its topics")
    packed = pack_weights(numbering.keys(), stack_rows(linear + familiar), stack_rows(stumps))
    thresholds = {report["topic"]: report["threshold"] for report in details["topics"]}
    require(all(0 <= each <= 1 for each in thresholds.values()), "a threshold is no probability")
    arrays |= packed._asdict()
    arrays["biases"] = np.pad(np.array(biases), (0, packed.dense.shape[1] - len(biases)))
    arrays["cuts"] = log_odds(np.array([thresholds[topic] for topic in topics], dtype=np.float64))
    return Tables({"language": language, "topics": topics, "contests": contests}, arrays)


def _read_hypotheses(
    hypotheses: list[Hypothesis], numbering: Numbering, language: str
) -> dict[str, tuple[NDArray[np.uint32], Floats]]:
    """Each topic's features and confidences. Terms that no cohort has are numbered as they come."""
    spelled = list(dict.fromkeys(row.term for row in hypotheses))
    require(all(0 < len(term.split()) <= 2 for term in spelled), "a term is no word or pair")
    term_of = dict(zip(spelled, _number_terms(spelled, numbering, language), strict=True))
    features: dict[str, list[int]] = defaultdict(list)
    confidences: dict[str, list[float]] = defaultdict(list)
    for topic, term, condition, _, confidence in hypotheses:
        sound = condition in _CONDITION_NUMBERS and abs(confidence) <= MAX_CONFIDENCE
        require(sound, "a hypothesis has no known condition or no finite confidence")
        features[topic].append(term_of[term] * len(CONDITIONS) + _CONDITION_NUMBERS[condition])
        confidences[topic].append(confidence)
    return {
        topic: (np.array(features[topic], np.uint32), np.array(confidences[topic], np.float32))
        for topic in features
    }


def _number_terms(spelled: list[str], numbering: Numbering, language: str) -> Iterable[int]:
    words: dict[str, int] = {}
    parts = [[words.setdefault(word, len(words)) for word in term.split()] for term in spelled]
    pairs = np.array([part for part in parts if len(part) == 2], dtype=np.int32).reshape(-1, 2)
    numbers = numbering.add(Terms(list(words), pairs).keys(language))[0].tolist()
    pair_numbers = iter(numbers[len(words) :])
    return [next(pair_numbers) if len(part) == 2 else numbers[part[0]] for part in parts]


def _among(rivalry: Rivalry, places: list[int]) -> Rivalry:
    """The same competition without the retired topics."""
    exclusion = np.ascontiguousarray(rivalry.exclusion[np.ix_(places, places)])
    return rivalry._replace(exclusion=exclusion, rarity=rivalry.rarity[places])
