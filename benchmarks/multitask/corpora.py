"""The three corpora, and training on their rows."""

import numpy as np

from benchmarks.harness import as_corpus, read_rows
from services.artifact import ignore_progress
from services.multitask.scorer import Scorer
from services.multitask.settings import ClassifierSettings, ClassifyRequest
from services.multitask.tables import compile_tables
from services.multitask.training import train

CORPORA = {"TREC": "trec", "HWU64": "hwu64", "Korean hate speech": "korean-hate"}


def read_corpus(data, name, split="train"):
    return read_rows(data / "multitask" / CORPORA[name] / f"{split}.jsonl.gz")


def texts_of(rows):
    return [row["text"] for row in rows]


def labels_of(rows):
    """(rows, tasks), with the tasks in alphabetical order."""
    return np.array([[row["labels"][task] for task in sorted(row["labels"])] for row in rows])


def train_on(rows, **settings):
    """The artifact and its scorer."""
    artifact = train(as_corpus(rows), ClassifierSettings(**settings), None, ignore_progress)
    return artifact, Scorer(compile_tables(artifact))


def classify(scorer, rows):
    """The labels and their probabilities, as (rows, tasks)."""
    results = scorer.answer(ClassifyRequest(documents=rows))
    return tuple(
        np.array([[answer[field] for answer in result["labels"].values()] for result in results])
        for field in ("label", "probability")
    )
