"""The perplexity of texts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from services.artifact import Tables, within
from services.language_model.engine.histories import UNKNOWN
from services.language_model.engine.predictor import Predictor
from services.language_model.measures import bits_per_byte, percentile_scale, perplexity, sums
from services.language_model.results import PerplexityResult, TokenScore, TopicFit
from services.language_model.settings import PerplexityRequest
from services.language_model.spelling import spelling_log_probabilities
from services.numerics.arrays import Doubles, Ids, Indices
from services.text.batches import batches
from services.text.hashing import MISSING, find_all
from services.text.tokens import Tokens, read_tokens, spans_as_sent

END_MARK = "</s>"
_SCORES_AT_ONCE = 2**16
"""A short text goes through many topics in one call, and a long one through one at a time."""


class Reading(NamedTuple):
    """A batch of texts in the model's terms."""

    tokens: Tokens
    ids: Ids
    unknown: Indices
    """The positions of the unknown words."""
    spellings: Doubles | float
    """The log-probability of each one's spelling."""

    def scores(self, predictor: Predictor) -> Doubles:
        """Each token's log-probability."""
        scores = predictor.log_probabilities(self.ids)
        if len(self.unknown):
            scores[self.unknown] += self.spellings
        return scores

    def topic_scores(self, predictor: Predictor, numbers: Ids) -> Doubles:
        """(topics, tokens): the same under each of these topics."""
        stream, topics = np.tile(self.ids, len(numbers)), numbers.repeat(len(self.ids))
        scores = predictor.log_probabilities(stream, topics).reshape(len(numbers), len(self.ids))
        scores[:, self.unknown] += self.spellings
        return scores


class Scorer:
    def __init__(self, tables: Tables) -> None:
        header, arrays = tables
        self.topics: list[str] = header["topics"]
        self.predictors = {
            name: Predictor(Tables(layout, within(name, arrays)))
            for name, layout in header["models"].items()
        }
        self._tokenizer = header["tokenizer"]
        self._vocabulary = arrays["vocabulary"]
        self._scale = percentile_scale(arrays["quantiles"]) if len(arrays["quantiles"]) else None

    def answer(self, request: PerplexityRequest) -> list[PerplexityResult]:
        ids, texts = [document.get("id") for document in request.documents], request.texts()
        results = []
        for batch in batches(texts):
            results += self._results(ids[batch], texts[batch], request.per_token)
        return results

    def read(self, texts: Sequence[str]) -> Reading:
        tokens = read_tokens(texts, self._tokenizer)
        ids = find_all(self._vocabulary, tokens.keys)
        unknown = (ids == MISSING).nonzero()[0]
        ids[unknown] = UNKNOWN
        if len(unknown) and (speller := self.predictors.get("spelling")):
            spellings = spelling_log_probabilities(speller, tokens.spell(unknown))
            return Reading(tokens, ids, unknown, spellings)
        return Reading(tokens, ids, unknown, 0.0)

    def topic_log_probabilities(self, reading: Reading) -> Doubles:
        """(texts, topics)."""
        numbers = np.arange(1, len(self.topics) + 1, dtype=np.int32)
        step = 1 + _SCORES_AT_ONCE // max(len(reading.ids), 1)
        totals = []
        for first in range(0, len(numbers), step):
            scores = reading.topic_scores(self.predictors["topics"], numbers[first : first + step])
            totals += [sums(row, reading.tokens.offsets) for row in scores]
        return np.array(totals).T

    def _results(
        self, ids: list[str | None], texts: list[str], per_token: bool
    ) -> list[PerplexityResult]:
        reading = self.read(texts)
        scores, offsets = reading.scores(self.predictors["words"]), reading.tokens.offsets
        totals, lengths = sums(scores, offsets), offsets[1:] - offsets[:-1]
        unknown_before = reading.unknown.searchsorted(offsets)
        bits = bits_per_byte(totals, sums(reading.tokens.sizes, offsets))
        columns = zip(
            ids,
            perplexity(totals, lengths).tolist(),
            totals.tolist(),
            lengths.tolist(),
            (unknown_before[1:] - unknown_before[:-1]).tolist(),
            bits.tolist(),
            self._percentile(bits),
            strict=True,
        )
        results: list[PerplexityResult] = [
            {
                "id": name,
                "perplexity": surprise if tokens else None,
                "log_probability": total,
                "tokens": tokens,
                "unknown_tokens": unknown,
                "bits_per_byte": cost if tokens else None,
                "percentile": percentile if tokens else None,
            }
            for name, surprise, total, tokens, unknown, cost, percentile in columns
        ]
        if per_token:
            listing = self._token_scores(reading.tokens, scores, texts)
            for result, (start, end) in zip(results, pairwise(offsets.tolist()), strict=True):
                result["token_log_probabilities"] = listing[start:end]
        if self.topics:
            perplexities = perplexity(self.topic_log_probabilities(reading), lengths[:, None])
            for result, row in zip(results, perplexities, strict=True):
                result["topics"] = self._ranking(row) if result["tokens"] else []
        return results

    def _percentile(self, bits: Doubles) -> Sequence[float | None]:
        return np.interp(bits, *self._scale).tolist() if self._scale else [None] * len(bits)

    def _token_scores(self, tokens: Tokens, scores: Doubles, texts: list[str]) -> list[TokenScore]:
        sent = [spans_as_sent(tokens, *numbered, self._tokenizer) for numbered in enumerate(texts)]
        spans = zip(*np.concatenate(sent).T.tolist(), strict=True)
        return [
            {"token": token or END_MARK, "log_probability": score, "span": span if token else None}
            for token, score, span in zip(
                tokens.spell(slice(None)), scores.tolist(), spans, strict=True
            )
        ]

    def _ranking(self, perplexities: Doubles) -> list[TopicFit]:
        order = perplexities.argsort(kind="stable")
        ranked = zip(order.tolist(), perplexities[order].tolist(), strict=True)
        return [{"topic": self.topics[topic], "perplexity": value} for topic, value in ranked]
