"""Texts to the probability of each topic."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from services.artifact import Tables
from services.errors import InvalidError, listed
from services.filtering.cohort import prefix
from services.filtering.competition import Rivalry, compete
from services.filtering.explanation import explain_terms
from services.filtering.listing import list_topics, log_odds
from services.filtering.results import ScoreResult, TopicScore
from services.filtering.settings import ScoreRequest
from services.filtering.tally import Tally, tally_terms
from services.filtering.weights import Weights, add_up
from services.linear.logistic import Doubles, sigmoid
from services.linear.rows import Floats
from services.text.batches import batches
from services.text.terms import read_terms


class Scorer:
    def __init__(self, tables: Tables) -> None:
        header, arrays = tables
        self.topics: list[str] = header["topics"]
        self._numbers = {topic: number for number, topic in enumerate(self.topics)}
        self._all = np.arange(len(self.topics))
        self._language: str = header["language"]
        self._cuts: Floats = arrays["cuts"]
        self._biases: Floats = arrays["biases"]
        self._weights = Weights(*(arrays[name] for name in Weights._fields))
        self._contests = [
            (Rivalry(*(arrays[prefix(number) + name] for name in Rivalry._fields)), first)
            for number, first in enumerate(header["contests"])
        ]

    def answer(self, request: ScoreRequest) -> list[ScoreResult]:
        texts, names = request.texts(), self.topics
        candidates = self._find([*dict.fromkeys(request.topics)]) if request.topics else self._all
        most = min(request.top_k or len(candidates), len(candidates))
        relevant_only = request.top_k is None and request.topics is None
        cuts = self._cuts
        if request.threshold is not None:
            cuts = log_odds(np.full(len(names), request.threshold))
        results: list[ScoreResult] = []
        for batch in batches(texts):
            logits, tally, known = self._score(texts[batch])
            starts, topics, probabilities, relevant = list_topics(
                logits, tally.word_counts, cuts, candidates, most, relevant_only
            )
            entries: list[TopicScore] = [
                {"topic": names[topic], "probability": probability, "relevant": is_relevant}
                for topic, probability, is_relevant in zip(
                    topics.tolist(), probabilities.tolist(), relevant.tolist(), strict=True
                )
            ]
            results += [
                {"id": document.get("id"), "known_terms": count, "topics": entries[start:end]}
                for document, count, (start, end) in zip(
                    request.documents[batch], known.tolist(), pairwise(starts.tolist()), strict=True
                )
            ]
            if request.explain:
                changes = logits - add_up(tally, self._weights, self._biases)[0]
                for text, result, change in zip(texts[batch], results[batch], changes, strict=True):
                    self._explain(text, result["topics"], change)
        return results

    def probabilities(self, texts: Sequence[str], topics: Sequence[str]) -> Doubles:
        """(texts, topics)."""
        wanted = self._find(topics)
        probabilities = np.empty((len(texts), len(wanted)))
        for batch in batches(texts):
            probabilities[batch] = sigmoid(self._score(texts[batch])[0][:, wanted])
        return probabilities

    def accept(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """(texts, all topics): whether each text is relevant."""
        accepted = np.empty((len(texts), len(self.topics)), dtype=np.bool_)
        for batch in batches(texts):
            logits, tally, _ = self._score(texts[batch])
            has_words = tally.word_counts[:, None] > 0
            accepted[batch] = (logits[:, : len(self.topics)] >= self._cuts) & has_words
        return accepted

    def _score(self, texts: Sequence[str]) -> tuple[Floats, Tally, NDArray[np.int64]]:
        """The log-odds of one batch, its terms, and how many of each text's words are known."""
        tally = tally_terms(read_terms(texts, self._language))
        totals, known = add_up(tally, self._weights, self._biases)
        for lane, (rivalry, first) in enumerate(self._contests, len(self.topics)):
            compete(totals, first, lane, tally.masses, known, rivalry)
        return totals, tally, known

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
        terms = explain_terms(text, topics, self._weights, self._language)
        for entry, topic, contributions in zip(entries, topics, terms, strict=True):
            entry["bias"] = float(self._biases[topic])
            entry["adjustment"] = float(adjustments[topic])
            entry["terms"] = contributions
