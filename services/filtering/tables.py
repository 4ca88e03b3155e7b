"""From an artifact to the tables that score: every cohort's hypotheses and tail in one matrix."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from services.artifact import Arrays, Artifact, Hypothesis, Tables, require
from services.filtering.cohort import MAX_CONFIDENCE, Cohort, prefix, read_details
from services.filtering.competition import Rivalry, familiarity
from services.filtering.lexicon import Terms, number_features
from services.filtering.tally import CONDITIONS, PROMINENCE
from services.filtering.weights import pack_weights
from services.linear.rows import Floats, Rows, stack_rows, transpose
from services.text.hashing import Numbering, id_table

_CONDITION_NUMBERS = {name: number for number, name in enumerate(CONDITIONS)}


def compile_tables(artifact: Artifact) -> Tables:
    """The outputs are the topics, cohort by cohort, and then each competing cohort's typicality."""
    details = read_details(artifact)
    language = details["language"]
    cohorts = [Cohort.read(artifact, number) for number in range(len(details["cohorts"]))]
    numbering = Numbering()
    cohort_terms = [numbering.add(cohort.terms.keys(language))[0] for cohort in cohorts]
    stated = _read_hypotheses(artifact.hypotheses, numbering, language)
    width = numbering.count * len(CONDITIONS)
    topics: list[str] = []
    contests: list[list[int]] = []
    biases, topic_rows, typicality_rows = [], [], []
    arrays: Arrays = {}
    for names, cohort, terms in zip(details["cohorts"], cohorts, cohort_terms, strict=True):
        prominence = (terms * len(CONDITIONS) + PROMINENCE).astype(np.uint32)
        serving = {place: name for place, name in enumerate(names) if name is not None}
        for place, name in serving.items():
            features, confidences = stated.pop(name, (prominence[:0], cohort.biases[:0]))
            tail_terms, tail_weights = cohort.tail.row(place)
            features = np.concatenate([features, prominence[tail_terms]])
            topic_rows.append(Rows.single(features, np.append(confidences, tail_weights), width))
            biases.append(cohort.biases[place])
        if cohort.rivalry:
            worth = familiarity(cohort.text_counts)
            typicality_rows.append(Rows.single(prominence[worth > 0], worth[worth > 0], width))
            rivalry = _among(cohort.rivalry, list(serving))._asdict()
            arrays |= {prefix(len(contests)) + name: array for name, array in rivalry.items()}
            contests.append([len(topics), len(topics) + len(serving)])
        topics += serving.values()
    require(not stated, "a hypothesis belongs to none of its topics")
    by_feature = transpose(stack_rows(topic_rows + typicality_rows))
    weights, weighed = pack_weights(by_feature, np.array(biases, dtype=np.float32))
    thresholds = {report["topic"]: report["threshold"] for report in details["topics"]}
    arrays |= weights._asdict()
    arrays |= {
        "table": id_table(numbering.keys()),
        "columns": number_features(weighed, numbering.count),
        "thresholds": np.array([thresholds[topic] for topic in topics], dtype=np.float64),
    }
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
