"""What each term of a text added to a topic's log-odds, and where the term is."""

from collections import defaultdict

import numpy as np

from services.filtering.results import TermContribution
from services.filtering.tally import Tally, pair_keys, tally_terms
from services.filtering.weights import Weights, add_up
from services.linear.rows import Floats
from services.text.normalising import original_spans
from services.text.terms import read_terms
from services.text.words import Words

Span = tuple[int, int]

_TERMS_AT_ONCE = 4096


def explain_terms(
    text: str, topics: list[int], weights: Weights, language: str
) -> list[list[TermContribution]]:
    """For each topic, every term that moved its score, strongest first."""
    words = read_terms([text], language)
    tally = tally_terms(words)
    names, spans = _locate(text, words)
    explanations: list[list[TermContribution]] = []
    for contributions in _contributions(tally, topics, weights).T:
        order = np.argsort(-np.abs(contributions), kind="stable")[: np.count_nonzero(contributions)]
        found = zip(tally.keys[order].tolist(), contributions[order].tolist(), strict=True)
        explanations.append(
            [
                {"term": names[key], "contribution": value, "spans": spans[key]}
                for key, value in found
            ]
        )
    return explanations


def _contributions(tally: Tally, topics: list[int], weights: Weights) -> Floats:
    """(terms, topics). Each term is scored as a text of its own, so the parts add up exactly."""
    contributions = np.empty((tally.offsets[1], len(topics)), dtype=np.float32)
    no_biases = np.zeros(weights.dense.shape[1], dtype=np.float32)
    for first in range(0, len(contributions), _TERMS_AT_ONCE):
        offsets = np.arange(first, min(first + _TERMS_AT_ONCE, len(contributions)) + 1)
        alone = tally._replace(offsets=offsets, word_counts=np.diff(offsets))
        contributions[first : offsets[-1]] = add_up(alone, weights, no_biases)[0][:, topics]
    return contributions


def _locate(text: str, words: Words) -> tuple[dict[int, str], dict[int, list[Span]]]:
    """Each term as it is first spelled in the text, and its spans in the text as it was sent."""
    spelled = words.spell(np.arange(len(words.keys)))
    starts, ends = original_spans(text, words.spans).T.tolist()
    names: dict[int, str] = {}
    spans: dict[int, list[Span]] = defaultdict(list)
    for key, word, start, end in zip(words.keys.tolist(), spelled, starts, ends, strict=True):
        names.setdefault(key, word)
        spans[key].append((start, end))
    firsts = np.flatnonzero(words.spans[1:, 0] >= words.spans[:-1, 1])
    keys = pair_keys(words.keys[firsts], words.keys[firsts + 1])
    for key, first in zip(keys.tolist(), firsts.tolist(), strict=True):
        names.setdefault(key, f"{spelled[first]} {spelled[first + 1]}")
        spans[key].append((starts[first], ends[first + 1]))
    return names, spans
