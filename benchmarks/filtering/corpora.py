"""The corpora, filters trained on them, and the figures of a set of decisions."""

from functools import cache

import numpy as np

from benchmarks.harness import as_corpus, read_rows
from services.artifact import ignore_progress
from services.filtering.scorer import Scorer
from services.filtering.settings import FilterSettings
from services.filtering.tables import compile_tables
from services.filtering.training import train

COHEN = [f"cohen/{name}" for name in ("ACEInhibitors", "ADHD", "BetaBlockers", "Triptans")]


@cache
def rows_of(data, name, split):
    return read_rows(data / "filtering" / name / f"{split}.jsonl.gz")


@cache
def corpus_of(data, name, split):
    return as_corpus(rows_of(data, name, split))


def truth_of(corpus, topics):
    """(texts, topics). Every document of these corpora is judged for every topic."""
    return np.column_stack([corpus.verdicts(topic) > 0 for topic in topics])


def train_filter(corpus, **settings):
    artifact = train(corpus, FilterSettings(**settings), None, ignore_progress)
    return Scorer(compile_tables(artifact))


def figures(accepted, truth):
    """Micro-F1, macro-F1 over the topics that the test split has, and LF1."""
    hits, taken, relevant = (accepted & truth).sum(axis=0), accepted.sum(axis=0), truth.sum(axis=0)
    micro = 2 * hits.sum() / (taken.sum() + relevant.sum())
    macro = np.mean(2 * hits[relevant > 0] / (taken + relevant)[relevant > 0])
    return float(micro), float(macro), int(5 * hits.sum() - 2 * taken.sum())
