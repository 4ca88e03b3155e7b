"""A small corpus of calls with two tasks that depend on each other, and training on it."""

import random
from functools import cache

from services.artifact import ignore_progress
from services.corpus import Corpus
from services.documents import Document
from services.multitask.scorer import Scorer
from services.multitask.settings import ClassifierSettings, ClassifyRequest
from services.multitask.tables import compile_tables
from services.multitask.training import train

CUES = {
    ("theft", "low"): ["bicycle stolen", "wallet missing", "stolen parcel"],
    ("theft", "high"): ["armed robbery", "robbery with a knife"],
    ("fire / smoke", "high"): ["flames upstairs", "kitchen burning", "thick smoke"],
    ("소음", "low"): ["옆집이 시끄러워요", "음악 소리가 시끄럽다"],
}
FILLERS = ["please", "hello", "today", "street", "near", "station", "again", "here", "now", "come"]


def calls(count=120, seed=0):
    chance = random.Random(seed)
    rows = []
    for number in range(count):
        (kind, risk), cues = list(CUES.items())[number % len(CUES)]
        words = [chance.choice(cues), *chance.sample(FILLERS, 4)]
        chance.shuffle(words)
        rows.append({"text": " ".join(words), "labels": {"type": kind, "risk": risk}})
    return rows


def corpus_of(rows):
    return Corpus.of(map(Document.model_validate, rows))


def train_on(rows, **settings):
    settings = ClassifierSettings(**{"epochs": 10} | settings)
    return train(corpus_of(rows), settings, None, ignore_progress)


@cache
def trained():
    return train_on(calls())


def scorer_of(artifact):
    return Scorer(compile_tables(artifact))


def classify(artifact, *texts, **options):
    request = ClassifyRequest(documents=[{"text": text} for text in texts], **options)
    return [result["labels"] for result in scorer_of(artifact).answer(request)]
