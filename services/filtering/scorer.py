"""Texts to the probability of each topic."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Tables, within
from services.errors import InvalidError, listed
from services.filtering.cohort import prefix
from services.filtering.competition import Rivalry, compete
from services.filtering.explanation import Cells, explain_terms
from services.filtering.listing import list_topics, log_odds
from services.filtering.results import ScoreResult, TopicScore
from services.filtering.runs import owners_of
from services.filtering.settings import ScoreRequest
from services.filtering.tally import Tally, tally_terms
from services.filtering.weights import Weights, add_up
from services.linear.logistic import sigmoid
from services.numerics.arrays import Doubles, Floats
from services.text.batches import batches
from services.text.terms import read_terms
from services.text.words import Words


class _Scored(NamedTuple):
    """One batch of texts."""

    words: Words
    tally: Tally
    logits: Floats
    known: NDArray[np.int64]
    """How many of each text's words the filter knows."""


class Scorer:
    def __init__(self, tables: Tables) -> None:
        header, arrays = tables
        self.topics: list[str] = header["topics"]
        self._numbers = {topic: number for number, topic in enumerate(self.topics)}
        self._all = np.arange(len(self.topics))
        self._language: str = header["language"]
        self._cuts: Floats = arrays["cuts"]
        self._least_cut = float(self._cuts.min())
        self._biases: Floats = arrays["biases"]
        self._weights = Weights(*(arrays[name] for name in Weights._fields))
        self._contests = [
            (Rivalry(**within(prefix(number), arrays)), first)
            for number, first in enumerate(header["contests"])
        ]

    def answer(self, request: ScoreRequest) -> list[ScoreResult]:
        texts, names = request.texts(), self.topics
        candidates = self._find([*dict.fromkeys(request.topics)]) if request.topics else self._all
        most = min(request.top_k or len(candidates), len(candidates))
        relevant_only = request.top_k is None and request.topics is None
        cuts, least = self._cuts, self._least_cut
        if request.threshold is not None:
            cuts = log_odds(np.full(len(names), request.threshold))
            least = float(cuts[0])
        results: list[ScoreResult] = []
        for batch in batches(texts):
            scored = self._score(texts[batch], least if relevant_only else -np.inf)
            starts, topics, probabilities, relevant = list_topics(
                scored.logits, scored.tally.word_counts, cuts, candidates, most, relevant_only
            )
            entries: list[TopicScore] = [
                {"topic": names[topic], "probability": probability, "relevant": is_relevant}
                for topic, probability, is_relevant in zip(
                    topics.tolist(), probabilities.tolist(), relevant.tolist(), strict=True
                )
            ]
            known, bounds = scored.known.tolist(), pairwise(starts.tolist())
            results += [
                {"id": document.get("id"), "known_terms": count, "topics": entries[start:end]}
                for document, count, (start, end) in zip(
                    request.documents[batch], known, bounds, strict=True
                )
            ]
            if request.explain:
                self._explain(texts[batch], scored, (owners_of(np.diff(starts)), topics), entries)
        return results

    def probabilities(self, texts: Sequence[str], topics: Sequence[str]) -> Doubles:
        """(texts, topics)."""
        wanted = self._find(topics)
        probabilities = np.empty((len(texts), len(wanted)))
        for batch in batches(texts):
            probabilities[batch] = sigmoid(self._score(texts[batch], -np.inf).logits[:, wanted])
        return probabilities

    def accept(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """(texts, all topics): whether each text is relevant."""
        accepted = np.empty((len(texts), len(self.topics)), dtype=np.bool_)
        for batch in batches(texts):
            scored = self._score(texts[batch], self._least_cut)
            has_words = scored.tally.word_counts[:, None] > 0
            accepted[batch] = (scored.logits[:, : len(self.topics)] >= self._cuts) & has_words
        return accepted

    def _score(self, texts: Sequence[str], least: float) -> _Scored:
        """Log-odds below `least` are only known to be so."""
        words = read_terms(texts, self._language)
        tally = tally_terms(words)
        totals, known = add_up(tally, self._weights, self._biases)
        for lane, (rivalry, first) in enumerate(self._contests, len(self.topics)):
            compete(totals, first, lane, tally.masses, known, rivalry, least)
        return _Scored(words, tally, totals, known)

    def _find(self, topics: Sequence[str]) -> NDArray[np.int64]:
        if unknown := [topic for topic in topics if topic not in self._numbers]:
            raise InvalidError(
                f"The filter has no topic {listed(unknown)}. It has {listed(sorted(self.topics))}."
            )
        return np.array([self._numbers[topic] for topic in topics], dtype=np.int64)

    def _explain(
        self, texts: Sequence[str], scored: _Scored, cells: Cells, entries: list[TopicScore]
    ) -> None:
        """Add to each entry what went into its score."""
        changes = scored.logits - add_up(scored.tally, self._weights, self._biases)[0]
        terms = explain_terms(texts, scored.words, scored.tally, self._weights, cells)
        parts = zip(self._biases[cells[1]].tolist(), changes[cells].tolist(), terms, strict=True)
        for entry, part in zip(entries, parts, strict=True):
            entry["bias"], entry["adjustment"], entry["terms"] = part
