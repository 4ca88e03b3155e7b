"""Texts to the probability of each topic."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Tables
from services.errors import InvalidError, listed
from services.filtering.cohort import prefix
from services.filtering.competition import Rivalry, adjust, typicality
from services.filtering.explanation import explain_terms
from services.filtering.lexicon import Lexicon
from services.filtering.results import ScoreResult, TopicScore
from services.filtering.settings import ScoreRequest
from services.filtering.tally import tally_terms
from services.filtering.weights import Weights, multiply
from services.linear.logistic import Doubles, sigmoid
from services.linear.rows import Floats
from services.text.terms import batches, read_terms


class Scores(NamedTuple):
    """A batch of texts against all topics."""

    probabilities: Doubles
    adjustments: Floats
    known_terms: NDArray[np.int64]
    has_terms: NDArray[np.bool_]

    def relevant(self, thresholds: Doubles | float) -> NDArray[np.bool_]:
        return (self.probabilities >= thresholds) & self.has_terms[:, None]


class Scorer:
    def __init__(self, tables: Tables) -> None:
        header, arrays = tables
        self.topics: list[str] = header["topics"]
        self.thresholds: Doubles = arrays["thresholds"]
        self._numbers = {topic: number for number, topic in enumerate(self.topics)}
        self._language: str = header["language"]
        self._weights = Weights(*(arrays[name] for name in Weights._fields))
        width = len(self._weights.dense) + len(self._weights.starts) - 1
        self._lexicon = Lexicon(arrays["table"], arrays["columns"], width)
        self._contests = [
            (slice(*span), Rivalry(*(arrays[prefix(number) + name] for name in Rivalry._fields)))
            for number, span in enumerate(header["contests"])
        ]

    def answer(self, request: ScoreRequest) -> list[ScoreResult]:
        texts = request.texts()
        wanted = self._find(list(dict.fromkeys(request.topics))) if request.topics else None
        thresholds = self.thresholds if request.threshold is None else request.threshold
        results: list[ScoreResult] = []
        for batch in batches(texts):
            scores = self.score(texts[batch])
            relevant = scores.relevant(thresholds)
            rows, topics = _choose(scores.probabilities, relevant, wanted, request.top_k)
            listing: list[list[TopicScore]] = [[] for _ in relevant]
            for row, topic, probability, is_relevant in zip(
                rows.tolist(),
                topics.tolist(),
                scores.probabilities[rows, topics].tolist(),
                relevant[rows, topics].tolist(),
                strict=True,
            ):
                name = self.topics[topic]
                listing[row].append(
                    {"topic": name, "probability": probability, "relevant": is_relevant}
                )
            if request.explain:
                for text, entries, changes in zip(
                    texts[batch], listing, scores.adjustments, strict=True
                ):
                    self._explain(text, entries, changes)
            results += [
                {"id": document.get("id"), "known_terms": known, "topics": entries}
                for document, known, entries in zip(
                    request.documents[batch], scores.known_terms.tolist(), listing, strict=True
                )
            ]
        return results

    def probabilities(self, texts: Sequence[str], topics: Sequence[str]) -> Doubles:
        """(texts, topics)."""
        wanted = self._find(topics)
        probabilities = np.empty((len(texts), len(wanted)))
        for batch in batches(texts):
            probabilities[batch] = self.score(texts[batch]).probabilities[:, wanted]
        return probabilities

    def score(self, texts: Sequence[str]) -> Scores:
        """One of `batches(texts)`."""
        tally = tally_terms(read_terms(texts, self._language))
        rows, known_terms = self._lexicon.describe(tally)
        totals = multiply(rows, self._weights, True)
        logits = totals[:, : len(self.topics)]
        adjustments = np.zeros_like(logits)
        for lane, (span, rivalry) in enumerate(self._contests, len(self.topics)):
            typicalities = typicality(totals[:, lane], tally.masses)
            adjustments[:, span] = adjust(logits[:, span].copy(), typicalities, rivalry)
        adjustments[known_terms == 0] = 0
        return Scores(
            sigmoid(logits + adjustments), adjustments, known_terms, tally.word_counts > 0
        )

    def _find(self, topics: Sequence[str]) -> NDArray[np.int64]:
        if unknown := [topic for topic in topics if topic not in self._numbers]:
            raise InvalidError(
                f"The filter has no topic {listed(unknown)}. It has {listed(sorted(self.topics))}."
            )
        return np.array([self._numbers[topic] for topic in topics], dtype=np.int64)

    def _explain(self, text: str, entries: list[TopicScore], adjustments: Floats) -> None:
        if not entries:
            return
        topics = [self._numbers[entry["topic"]] for entry in entries]
        terms = explain_terms(text, topics, self._lexicon, self._weights, self._language)
        for entry, topic, contributions in zip(entries, topics, terms, strict=True):
            entry["bias"] = float(self._weights.biases[topic])
            entry["adjustment"] = float(adjustments[topic])
            entry["terms"] = contributions


def _choose(
    probabilities: Doubles,
    relevant: NDArray[np.bool_],
    wanted: NDArray[np.int64] | None,
    top_k: int | None,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The (text, topic) cells to list. Those of one text come most probable first."""
    if wanted is None and top_k is None:
        rows, topics = np.divmod(np.flatnonzero(relevant), relevant.shape[1])
        order = np.argsort(-probabilities[rows, topics], kind="stable")
        return rows[order], topics[order]
    candidates = np.arange(relevant.shape[1]) if wanted is None else wanted
    ranked = np.argsort(-probabilities[:, candidates], axis=1, kind="stable")[:, :top_k]
    return np.arange(len(ranked)).repeat(ranked.shape[1]), candidates[ranked.ravel()]
