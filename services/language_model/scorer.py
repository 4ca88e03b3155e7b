"""The perplexity of texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Tables
from services.language_model.histories import UNKNOWN, Ids
from services.language_model.measures import bits_per_byte, percentile_scale, perplexity, sums
from services.language_model.mixing import Probabilities
from services.language_model.model import within
from services.language_model.predictor import Predictor
from services.language_model.results import PerplexityResult, TokenScore, TopicFit
from services.language_model.settings import PerplexityRequest
from services.language_model.spelling import spelling_log_probabilities
from services.language_model.streams import batches
from services.text.hashing import MISSING, find_all
from services.text.tokens import Tokens, read_tokens, spans_as_sent

END_MARK = "</s>"


class Reading(NamedTuple):
    """A batch of texts in the model's terms."""

    tokens: Tokens
    ids: Ids
    unknown: NDArray[np.int64]
    """The positions of the unknown words."""
    spellings: Probabilities | float
    """The log-probability of each one's spelling."""

    def scores(self, predictor: Predictor, topic: int = 0) -> Probabilities:
        """Each token's log-probability."""
        scores = predictor.log_probabilities(self.ids, topic)
        if len(self.unknown):
            scores[self.unknown] += self.spellings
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

    def topic_log_probabilities(self, reading: Reading) -> Probabilities:
        """(texts, topics)."""
        predictor, numbers = self.predictors["topics"], range(1, len(self.topics) + 1)
        offsets = reading.tokens.offsets
        return np.column_stack([sums(reading.scores(predictor, n), offsets) for n in numbers])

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
            for number, (result, text) in enumerate(zip(results, texts, strict=True)):
                listing = self._token_scores(reading.tokens, scores, number, text)
                result["token_log_probabilities"] = listing
        if self.topics:
            perplexities = perplexity(self.topic_log_probabilities(reading), lengths[:, None])
            for result, row in zip(results, perplexities, strict=True):
                result["topics"] = self._ranking(row) if result["tokens"] else []
        return results

    def _percentile(self, bits: NDArray[np.float64]) -> Sequence[float | None]:
        return np.interp(bits, *self._scale).tolist() if self._scale else [None] * len(bits)

    def _token_scores(
        self, tokens: Tokens, scores: Probabilities, number: int, text: str
    ) -> list[TokenScore]:
        own = slice(tokens.offsets[number], tokens.offsets[number + 1])
        spans = spans_as_sent(tokens, number, text, self._tokenizer).tolist()
        return [
            {"token": token or END_MARK, "log_probability": score, "span": span if token else None}
            for token, score, span in zip(
                tokens.spell(own), scores[own].tolist(), spans, strict=True
            )
        ]

    def _ranking(self, perplexities: NDArray[np.float64]) -> list[TopicFit]:
        order = perplexities.argsort(kind="stable")
        ranked = zip(order.tolist(), perplexities[order].tolist(), strict=True)
        return [{"topic": self.topics[topic], "perplexity": value} for topic, value in ranked]
